import { jsonFlag, word } from "#command-line/arguments";
import { defineCommand, defineGroup } from "#command-line/command";
import { countFlag } from "#command-line/flag-values";
import { printJson, printRows } from "#command-line/output";
import { MEMORY_CATEGORIES } from "#contracts/clawdi";
import { connect } from "../connect.ts";
import type { Category, Memory } from "../memory/memories.ts";
import { addMemory, embedMemories, listMemories, removeMemory, searchMemories } from "../memory/operations.ts";
import { listWithheld, releaseWithheld } from "../pod/withheld.ts";
import { limitFlag, words } from "./arguments.ts";

const categoryFlag = {
  category: { type: "enum" as const, options: [...MEMORY_CATEGORIES] as Category[], description: "Its kind" },
};
const listing = { ...categoryFlag, ...limitFlag, ...jsonFlag };

const add = defineCommand({
  description: "Store a memory for every agent to find",
  examples: ['clawdi memory add "The shop deploys from the release branch" --category decision'],
  args: { text: words("One sentence that stands alone"), ...categoryFlag },
  async run({ args: { _: typed, category } }) {
    const { id, merged } = await connect()(addMemory, { content: typed.join(" "), category });
    console.log(`${merged ? "Already stored" : "Memory stored"} (${id.slice(0, 8)})`);
  },
});

const search = defineCommand({
  description: "Find memories, best first",
  examples: ['clawdi memory search "how do we deploy" --limit 5'],
  args: { query: words("Words in any language"), ...listing },
  async run({ args: { _: typed, category, limit, json } }) {
    const query = typed.join(" ");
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

const withheld = defineCommand({
  description: "List a pod's answers that are not recalled, since they seem to repeat a forgotten turn",
  examples: ["clawdi memory withheld"],
  args: jsonFlag,
  async run({ args }) {
    printRows(await connect()(listWithheld, {}), ["agent", "entry", "text"], args.json);
  },
});

const release = defineCommand({
  description: "Let a withheld answer be recalled again",
  examples: ['clawdi memory release "$ENTRY"'],
  args: { entry: word("Its entry's id, as `memory withheld` shows it") },
  async run({ args: { entry } }) {
    await connect()(releaseWithheld, { entry });
    console.log(`Released ${entry}`);
  },
});

export const memory = defineGroup("What your agents remember in common", {
  add,
  search,
  list,
  rm,
  embed,
  withheld,
  release,
});

function print(memories: Memory[], asJson?: boolean): void {
  const shortened = memories.map((one) => ({ ...one, id: one.id.slice(0, 8) }));
  if (asJson) printJson(memories);
  else if (memories.length === 0) console.log("No memories found.");
  else printRows(shortened, ["id", "category", "content"]);
}
