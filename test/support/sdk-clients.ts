// One way to hold a conversation through each official SDK, so that a test can state a promise once for all of them.
// `ask` returns `{text, calls, messages, usage}`: `messages` is the reply as the next request must repeat it.

const user = (content) => ({ role: "user", content });
const schema = { type: "object", properties: {} };

const chat = {
  dialect: "chat",
  path: "/v1/chat/completions",
  listKey: "messages",
  model: "openai/gpt-4o",
  user,
  tool: (name) => ({ type: "function", function: { name, parameters: schema } }),
  toolResult: (call, content) => ({ role: "tool", tool_call_id: call.id, content }),
  async ask(proxy, messages, { agent, onText, signal, ...fields } = {}) {
    const { completions } = proxy.openai(agent).chat;
    const request = { model: this.model, messages, ...fields };
    const streamed = () => completions.stream({ stream_options: { include_usage: true }, ...request }, { signal });
    const reply = await (this.stream
      ? streamed()
          .on("content", (text) => onText?.(text))
          .finalChatCompletion()
      : completions.create(request, { signal }));
    const { role, content, tool_calls } = reply.choices[0].message;
    return {
      text: content ?? "",
      calls: (tool_calls ?? []).map(({ id, function: call }) => ({
        id,
        name: call.name,
        args: JSON.parse(call.arguments),
      })),
      messages: [{ role, content, tool_calls }],
      usage: { input: reply.usage.prompt_tokens, output: reply.usage.completion_tokens },
    };
  },
};

const anthropic = {
  dialect: "anthropic",
  path: "/v1/messages",
  listKey: "messages",
  model: "anthropic/claude-sonnet-4-5",
  user,
  tool: (name) => ({ name, input_schema: schema }),
  toolResult: (call, content) => user([{ type: "tool_result", tool_use_id: call.id, content }]),
  async ask(proxy, messages, { agent, onText, signal, ...fields } = {}) {
    const api = proxy.anthropic(agent).messages;
    const request = { model: this.model, max_tokens: 1000, messages, ...fields };
    const { content, usage } = await (this.stream
      ? api
          .stream(request, { signal })
          .on("text", (text) => onText?.(text))
          .finalMessage()
      : api.create(request, { signal }));
    return {
      text: content.map((block) => block.text ?? "").join(""),
      calls: content
        .filter(({ type }) => type === "tool_use")
        .map(({ id, name, input }) => ({ id, name, args: input })),
      messages: [{ role: "assistant", content }],
      usage: { input: usage.input_tokens, output: usage.output_tokens },
    };
  },
};

const responses = {
  dialect: "responses",
  path: "/v1/responses",
  listKey: "input",
  model: "openai/gpt-4o",
  user,
  tool: (name) => ({ type: "function", name, parameters: schema }),
  toolResult: (call, output) => ({ type: "function_call_output", call_id: call.id, output }),
  async ask(proxy, input, { agent, onText, signal, ...fields } = {}) {
    const api = proxy.openai(agent).responses;
    const request = { model: this.model, input, ...fields };
    const { output, usage } = await (this.stream
      ? api
          .stream(request, { signal })
          .on("response.output_text.delta", ({ delta }) => onText?.(delta))
          .finalResponse()
      : api.create(request, { signal }));
    const calls = output.filter(({ type }) => type === "function_call");
    return {
      text: output
        .flatMap((item) => item.content ?? [])
        .map((part) => part.text)
        .join(""),
      calls: calls.map((call) => ({ id: call.call_id, name: call.name, args: JSON.parse(call.arguments) })),
      // The streaming helper adds fields of its own, which the API would refuse.
      messages: JSON.parse(JSON.stringify(output, (key, value) => (key.startsWith("parsed") ? undefined : value))),
      usage: { input: usage.input_tokens, output: usage.output_tokens },
    };
  },
};

/** Each dialect, streamed and not: `describe.each(SDK_CLIENTS)("$name", (client) => ...)`. */
export const SDK_CLIENTS = [chat, anthropic, responses].flatMap((client) =>
  [false, true].map((stream) => ({ ...client, stream, name: `${client.dialect}${stream ? ", streamed" : ""}` })),
);
