import { join } from "node:path";
import { NODE_IMAGE } from "./base-images.ts";
import { docker } from "./engine.ts";
import { idleAgent, providerEnvironment } from "./pod.ts";

/** The service `provider`, for tests that ask what reached the model. */
export const parrot = {
  image: NODE_IMAGE,
  command: ["node", "/parrot.mjs"],
  volumes: [`${join(import.meta.dir, "parrot.mjs")}:/parrot.mjs:ro`],
  expose: [8000],
  stop_signal: "SIGKILL",
};

export const agentOfParrot = (block, keys) =>
  idleAgent(
    { cllama: "passthrough", "cllama-env": providerEnvironment, models: { primary: "openai/gpt-4o" }, ...block },
    keys,
  );

const TURN = `const response = await fetch("http://cllama:8080/v1/chat/completions", {
  method: "POST",
  headers: { authorization: "Bearer " + process.env.CLLAMA_TOKEN },
  body: JSON.stringify({ model: "openai/gpt-4o", messages: JSON.parse(process.argv[1]) }),
});
const text = await response.text();
console.log(response.ok ? JSON.parse(text).choices[0].message.content : JSON.stringify({ prompt: text }));`;

/**
 * Takes a turn as `agent`, from its own container. Returns the `prompt` and the `tools` that the model saw, and the
 * `conversation` with which to go on.
 */
export async function turn(pod, agent, content, conversation = []) {
  const messages = [...conversation, { role: "user", content }];
  const script = ["node", "--input-type=module", "--eval", TURN, JSON.stringify(messages)];
  const answer = await docker("exec", pod.containerOf(agent), ...script);
  return { ...JSON.parse(answer), conversation: [...messages, { role: "assistant", content: answer }] };
}
