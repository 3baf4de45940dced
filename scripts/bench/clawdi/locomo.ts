// Recall on LoCoMo (Maharana et al., 2024; github.com/snap-research/locomo), through the pod memory contract.
//   bun scripts/bench/clawdi/locomo.ts path/to/locomo10.json
import type { RecallReply } from "#contracts/memory";
import { scratchFolder } from "../support/places.ts";
import { type Server, startServer } from "./server.ts";

/** The ranking's weights were chosen on these, so they do not count. */
const TUNED_ON = ["conv-26", "conv-30", "conv-41"];
const TURNS_SCORED = 10;
const ADVERSARIAL = 5;

interface Sample {
  sample_id: string;
  conversation: Record<string, string | { speaker: string; dia_id: string; text: string }[]>;
  qa: { question: string; evidence: string[]; category: number }[];
}

interface Result {
  sample: string;
  category: number;
  recall: number;
}

const samples: Sample[] = await Bun.file(process.argv[2] ?? "locomo10.json").json();
using home = scratchFolder();
using server = await startServer(home.path);
const results: Result[] = [];
for (const sample of samples) results.push(...(await ask(server, sample, await tell(server, sample))));

const heldOut = results.filter(({ sample }) => !TUNED_ON.includes(sample));
for (const [sample, own] of Map.groupBy(heldOut, ({ sample }) => sample)) report(sample, own);
for (const [category, own] of Map.groupBy(heldOut, ({ category }) => category)) report(`category ${category}`, own);
report("held out", heldOut);
report(
  "held out, not adversarial",
  heldOut.filter(({ category }) => category !== ADVERSARIAL),
);
report(
  "tuned on",
  results.filter(({ sample }) => TUNED_ON.includes(sample)),
);

/** Retains two turns to an entry, and returns each turn's words by its id. */
async function tell(server: Server, { sample_id, conversation }: Sample): Promise<Map<string, string>> {
  const said = new Map<string, string>();
  for (const [name, turns] of Object.entries(conversation)) {
    if (!Array.isArray(turns)) continue;
    const ts = new Date(`${String(conversation[`${name}_date_time`]).replace(/(.*) on (.*)/, "$2 $1")} UTC`);
    for (const { dia_id, speaker, text } of turns) said.set(dia_id, `${speaker}: ${text}`.trim());
    for (let first = 0; first < turns.length; first += 2) {
      const [question, answer] = turns.slice(first, first + 2).map(({ dia_id }) => said.get(dia_id));
      const request_original = { messages: [{ role: "user", content: question }] };
      const response = { format: "json", json: { choices: [{ message: { content: answer } }] } };
      await server.post("/retain", {
        agent_id: sample_id,
        entry: { id: `${name}-${first}`, ts, request_original, response },
      });
    }
  }
  return said;
}

/** For each question with evidence, the share of it among the first turns that the reply quotes word for word. */
async function ask(server: Server, { sample_id, qa }: Sample, said: Map<string, string>): Promise<Result[]> {
  const results: Result[] = [];
  for (const { question, evidence, category } of qa) {
    const wanted = new Set(
      evidence
        .join(" ")
        .match(/D\d+:\d+/g)
        ?.filter((id) => said.has(id)),
    );
    if (wanted.size === 0) continue;
    const request = { agent_id: sample_id, messages: [{ role: "user", content: question }] };
    const reply =
      (await server.post<RecallReply>("/recall", request)).memories?.map(({ text }) => text).join("\n") ?? "";
    const quoted = Array.from(said, ([id, words]) => ({ id, position: reply.indexOf(words) }))
      .filter(({ position }) => position >= 0)
      .sort((one, other) => one.position - other.position)
      .slice(0, TURNS_SCORED);
    results.push({
      sample: sample_id,
      category,
      recall: quoted.filter(({ id }) => wanted.has(id)).length / wanted.size,
    });
  }
  return results;
}

function report(name: string, results: Result[]): void {
  const mean = results.reduce((sum, { recall }) => sum + recall, 0) / results.length;
  console.log(`${name.padEnd(26)} ${mean.toFixed(3)}  (${results.length} questions)`);
}
