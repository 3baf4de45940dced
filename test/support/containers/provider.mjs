// A model provider in OpenAI's format, run by Node in a container. Offered a tool called `exec`, it first has the
// caller run the command that follows "RUN:" in the conversation, and then answers with the result.
// "CALL:name {arguments}:END" in a message asks for any other tool, and "SAY:text:END" for OpenClaw's `message`.
import { hash } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const usage = { prompt_tokens: 1000, completion_tokens: 100, total_tokens: 1100 };

function reply({ messages, tools = [] }) {
  const result = messages.findLast(({ role }) => role === "tool");
  if (result) return [{ content: `The tool said: ${JSON.stringify(result.content)}` }, "stop"];

  const asked = messages.map(({ content }) => /CALL:(\S+) (.*):END/.exec(content?.[0]?.text ?? content)).find(Boolean);
  if (asked) return calling(asked[1], asked[2]);

  const message = /SAY:(.*?):END/.exec(JSON.stringify(messages))?.[1];
  if (message) return calling("message", JSON.stringify({ action: "send", message }));

  const command = /RUN:(.*?):END/.exec(JSON.stringify(messages))?.[1];
  if (!command || !tools.some((tool) => tool.function.name === "exec")) return [{ content: "Hello." }, "stop"];
  return calling("exec", JSON.stringify({ command }));
}

function calling(name, args) {
  const call = { name, arguments: args };
  return [{ tool_calls: [{ index: 0, id: "call1", type: "function", function: call }] }, "tool_calls"];
}

createServer(async (request, response) => {
  const presented = hash("sha256", request.headers.authorization ?? "");
  if (presented !== process.env.AUTHORIZATION_SHA256) return response.writeHead(401).end("{}");
  const body = await json(request);
  const [said, finish_reason] = reply(body);
  const message = { role: "assistant", ...said };
  const common = { id: "mock", created: 1, model: body.model };
  if (!body.stream) {
    response.writeHead(200, { "content-type": "application/json" });
    return response.end(JSON.stringify({ ...common, choices: [{ index: 0, message, finish_reason }], usage }));
  }
  const chunks = [
    { choices: [{ index: 0, delta: message }] },
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    { choices: [], usage },
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const chunk of chunks) response.write(`data: ${JSON.stringify({ ...common, ...chunk })}\n\n`);
  response.end("data: [DONE]\n\n");
}).listen(8000);
