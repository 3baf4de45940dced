// Not a language model: it gives one scripted answer in OpenAI's format, to callers that hold the provider's key.
// The proxy prices its made-up token counts at the rates of the model that was asked for.
const KEY = "scripted-key";
const ANSWER = "Hello from a scripted model. The proxy showed me a key that you have never seen.";

const server = Bun.serve({
  hostname: process.env.HOST ?? "0.0.0.0",
  port: process.env.PORT ?? 8000,
  async fetch(request) {
    if (request.headers.get("authorization") !== `Bearer ${KEY}`) {
      return Response.json({ error: { message: "wrong key" } }, { status: 401 });
    }
    const { model } = (await request.json()) as { model: string };
    return Response.json({
      id: "scripted",
      object: "chat.completion",
      created: Math.floor(Date.now() / 1000),
      model,
      choices: [{ index: 0, message: { role: "assistant", content: ANSWER }, finish_reason: "stop" }],
      usage: { prompt_tokens: 1200, completion_tokens: 300, total_tokens: 1500 },
    });
  },
});

console.log(server.url.href);
// As a container's first process it has no default way to be stopped.
process.on("SIGTERM", () => process.exit());
