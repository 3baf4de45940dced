import { randomBytes } from "node:crypto";
import { MARKS, type Workload } from "./workloads.ts";

const TURNS_PER_CONVERSATION = 25;
const WORDS = [
  "shipment",
  "delayed",
  "until",
  "Tuesday",
  "über",
  "→",
  'log("done");\n',
  "warehouse",
  "src/stock.ts",
  "the",
  "库存",
];

export const PATHS = { chat: "/v1/chat/completions", anthropic: "/v1/messages", responses: "/v1/responses" };

/** Gives one client's request bodies: conversations that grow by an exchange each turn, and start over after 25. */
export function traffic(workload: Workload): () => string {
  const conversations = Array.from({ length: workload.conversations ?? 1 }, () => conversation(workload));
  let turn = 0;
  return () => conversations[turn++ % conversations.length]?.() ?? "";
}

function conversation(workload: Workload): () => string {
  const { kilobytes, imageMegabytes, isPaced, tools, movesCacheMarks } = workload;
  const [head, tail] = envelope(workload);
  const exchanges = Math.max(0, kilobytes - 14) / 2;
  const past = Array.from(
    { length: exchanges },
    () => `${message("user", prose(600))},${message("assistant", prose(1100))},`,
  ).join("");
  const marks = `${isPaced ? MARKS.pace : ""}${tools === "called" ? MARKS.callTool : ""}`;
  let messages = "";
  let turn = 0;
  return () => {
    if (turn++ % TURNS_PER_CONVERSATION === 0 || kilobytes === 0) {
      messages = `${message("user", imageMegabytes ? image(imageMegabytes) : prose(20))},${message("assistant", "Ready.")},${past}`;
    }
    const question = prose(100);
    const text = question + marks;
    const latest = message(
      "user",
      movesCacheMarks ? [{ type: "text", text, cache_control: { type: "ephemeral" } }] : text,
    );
    const body = head + messages + latest + tail;
    messages += `${message("user", question)},${message("assistant", prose(200))},`;
    return body;
  };
}

/** What goes before the messages and after them. */
function envelope({ dialect, kilobytes, isStreamed }: Workload): [string, string] {
  const system = prose(kilobytes > 0 ? 3000 : 60);
  const tools = Array.from({ length: kilobytes > 0 ? 20 : 0 }, (_, index) => {
    const tool = { name: `own_${index}`, description: prose(300) };
    const parameters = { type: "object", properties: { file: { type: "string", description: prose(80) } } };
    if (dialect === "anthropic") return { ...tool, input_schema: parameters };
    return dialect === "chat"
      ? { type: "function", function: { ...tool, parameters } }
      : { type: "function", ...tool, parameters };
  });
  const heads = {
    chat: `{"model":"openai/gpt-4o","messages":[${message("system", system)},`,
    anthropic: `{"model":"anthropic/claude-sonnet-4","max_tokens":1000,"system":${JSON.stringify(system)},"messages":[`,
    responses: `{"model":"openai/gpt-4o","instructions":${JSON.stringify(system)},"input":[`,
  };
  return [heads[dialect], `]${tools.length > 0 ? `,"tools":${JSON.stringify(tools)}` : ""},"stream":${isStreamed}}`];
}

function message(role: string, content: unknown): string {
  return JSON.stringify({ role, content });
}

function image(megabytes: number): unknown[] {
  return [
    {
      type: "image_url",
      image_url: { url: `data:image/png;base64,${randomBytes(megabytes * 750_000).toString("base64")}` },
    },
  ];
}

export function prose(length: number): string {
  let text = "";
  while (text.length < length)
    text += `${WORDS[Math.floor(Math.random() * WORDS.length)]} ${Math.floor(Math.random() * 9999)} `;
  return text;
}
