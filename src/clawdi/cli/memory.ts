import { jsonFlag, word } from "#command-line/arguments";
import { defineCommand, defineGroup } from "#command-line/command";
import { countFlag } from "#command-line/flag-values";
import { printJson, printRows } from "#command-line/output";
import { MEMORY_CATEGORIES } from "#contracts/clawdi";
import { connect } from "../connect.ts";
import type { Category, Memory } from "../memory/memories.ts";
import { addMemory, embedMemories, listMemories, removeMemory, searchMemories } from "../memory/operations.ts";
import { limitFlag } from "./arguments.ts";

const categoryFlag = {
  category: { type: "enum" as const, options: [...MEMORY_CATEGORIES] as Category[], description: "Its kind" },
};
const listing = { ...categoryFlag, ...limitFlag, ...jsonFlag };

const add = defineCommand({
  description: "Store a memory for every agent to find",
  examples: ['clawdi memory add "The shop deploys from the release branch" --category decision'],
  args: { text: word("One sentence that stands alone"), ...categoryFlag },
  async run({ args: { text, category } }) {
    const { id, merged } = await connect()(addMemory, { content: text, category });
    console.log(`${merged ? "Already stored" : "Memory stored"} (${id.slice(0, 8)})`);
  },
});

const search = defineCommand({
  description: "Find memories, best first",
  examples: ['clawdi memory search "how do we deploy" --limit 5'],
  args: { query: word("Words in any language"), ...listing },
  async run({ args: { query, category, limit, json } }) {
    print(await connect()(searchMemories, { query, category, limit: countFlag("limit", limit, 1) }), json);
  },
});

const list = defineCommand({
  description: "List memories, newest first",
  examples: ["clawdi memory list --category decision"],
  args: listing,
  async run({ args: { category, limit, json } }) {
    print(await connect()(listMemories, { category, limit: countFlag("limit", limit, 1) }), json);
  },
});

const rm = defineCommand({
  description: "Erase a memory",
  examples: ["clawdi memory rm 7c41e9a2"],
  args: { id: word("Its id, or the first 8 characters of it") },
  async run({ args }) {
    console.log(`Erased ${(await connect()(removeMemory, { id: args.id.toLowerCase() })).id}`);
  },
});

const embed = defineCommand({
  description: "Embed the memories that were stored before an embedding provider was set",
  examples: ["clawdi memory embed"],
  async run() {
    const call = connect();
    let total = 0;
    for (let embedded = 1; embedded > 0; total += embedded) ({ embedded } = await call(embedMemories, {}));
    console.log(`Embedded ${total}`);
  },
});

export const memory = defineGroup("What your agents remember in common", { add, search, list, rm, embed });

function print(memories: Memory[], asJson?: boolean): void {
  const shortened = memories.map((one) => ({ ...one, id: one.id.slice(0, 8) }));
  if (asJson) printJson(memories);
  else if (memories.length === 0) console.log("No memories found.");
  else printRows(shortened, ["id", "category", "content"]);
}
