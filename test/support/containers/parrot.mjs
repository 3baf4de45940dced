// A model provider that answers with all that it was sent. Told CALL:tool:{arguments}, it first calls that tool.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

function reply({ messages, tools = [] }) {
  const [, name, args] = messages.map(({ content }) => /^CALL:([\w-]+):(.*)/.exec(content)).find(Boolean) ?? [];
  if (name && !messages.some(({ role }) => role === "tool")) {
    return [{ tool_calls: [{ id: "call1", type: "function", function: { name, arguments: args } }] }, "tool_calls"];
  }
  const prompt = messages.map(({ content }) => content ?? "").join("\n");
  return [{ content: JSON.stringify({ prompt, tools: tools.map((tool) => tool.function.name) }) }, "stop"];
}

createServer(async (request, response) => {
  const [said, finish_reason] = reply(await json(request));
  const choices = [{ index: 0, message: { role: "assistant", ...said }, finish_reason }];
  response.writeHead(200, { "content-type": "application/json" });
  response.end(JSON.stringify({ id: "parrot", choices, usage: { prompt_tokens: 1, completion_tokens: 1 } }));
}).listen(8000);
