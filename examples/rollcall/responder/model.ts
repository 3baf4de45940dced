import type { Setup } from "./setups.ts";

const SEND_MESSAGE = {
  name: "send_message",
  description: "Post a message in the channel. Nothing else that you write is seen.",
  input_schema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
};

interface Reply {
  content: { type: string; name?: string; input?: { text?: string } }[];
}

/** What the model chooses to send in answer to `prompt`. The rest of its reply is its own thinking, and is dropped. */
export async function messagesFor(prompt: string, { url, token, model, contract }: Setup): Promise<string[]> {
  const response = await fetch(new URL("/v1/messages", url), {
    method: "POST",
    headers: { "content-type": "application/json", "anthropic-version": "2023-06-01", "x-api-key": token },
    body: JSON.stringify({
      model,
      max_tokens: 300,
      system: contract,
      tools: [SEND_MESSAGE],
      messages: [{ role: "user", content: prompt }],
    }),
  });
  if (!response.ok) throw new Error(`the proxy answered ${response.status}: ${await response.text()}`);
  const { content } = (await response.json()) as Reply;
  const calls = content.filter(({ type, name }) => type === "tool_use" && name === SEND_MESSAGE.name);
  return calls.flatMap(({ input }) => input?.text || []);
}
