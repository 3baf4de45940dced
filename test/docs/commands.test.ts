import { expect, test } from "bun:test";
import { clawdi } from "#clawdi/cli/clawdi";
import { claw } from "#cli/claw";
import { asksForHelp, findCommand } from "#command-line/find-command";
import { invocationOf } from "#command-line/invocation";
import { commandsIn, commandsOfLine, wordsOf } from "./commands.ts";
import { faultsInManual, pageOf, stepsIn } from "./pages.ts";
import { isShownTruly, reader } from "./reader.ts";

/** What needs no engine, network, terminal or other program. tutorial.test.ts runs those that need a pod. */
const RUNS_ANYWHERE = [
  /^claw (init .*--yes|completion \w+$|skill install$|--version$)/,
  /^clawdi (memory (add|search)|key create|push --all|session search|ai-provider (add|validate))\b/,
];
const RUNS_AFTER_INIT = /^(cp \.env\.example \.env|claw check$|claw agent add .*--yes)/;

/** Prose may name a command or a flag, and leave out what it takes. */
const LEFT_OUT = /is missing$|needs a value$|^there is no command to run/;

/** What the program would say against these words. */
function objectionTo(command) {
  const [program, ...words] = wordsOf(command);
  const line = findCommand({ claw, clawdi }[program], words);
  const standsForAny = line.command.subCommands && /^(<|[A-Z]+\b|\.\.\.)/.test(line.words[0] ?? "");
  if (standsForAny || asksForHelp(line) || /^(--)?version$/.test(words[0])) return undefined;
  try {
    invocationOf(line);
  } catch ({ message }) {
    return message;
  }
}

function unparsable(page) {
  const typed = page.blocks.flatMap(stepsIn).flatMap(({ command }) => commandsOfLine(command));
  return commandsIn(page).flatMap((command) => {
    const objection = objectionTo(command);
    return !objection || (LEFT_OUT.test(objection) && !typed.includes(command)) ? [] : `${command}: ${objection}`;
  });
}

function runnableIn({ path, blocks }) {
  // Other tests run these, and a reference's examples are no sequence.
  const steps = /^(examples|README|docs\/(tutorial|reference))/.test(path) ? [] : blocks.flatMap(stepsIn);
  const makesPod = steps.some(({ command }) => /^claw init .*--yes/.test(command));
  const patterns = makesPod ? [...RUNS_ANYWHERE, RUNS_AFTER_INIT] : RUNS_ANYWHERE;
  return steps.filter(({ command }) => patterns.some((pattern) => pattern.test(command)));
}

async function failing(page) {
  using you = reader();
  const faults = [];
  for (const { command, shown } of runnableIn(page)) {
    const { printed, status } = await you.type(`export HOME=${you.root}; ${command}`);
    if (status !== 0 || (shown.length > 0 && !isShownTruly(shown, printed))) faults.push(`${command}: ${printed}`);
  }
  return faults;
}

test("every claw and clawdi command shown is one that the program takes", async () => {
  expect(await faultsInManual(unparsable)).toEqual([]);
});

test.each([
  ["`claw upp`", 'unknown command "upp"'],
  ["`claw up [--fxi]`", "unknown flag --fxi"],
  ["`claw api schedule stop ID`", 'unknown command "stop"'],
  ["```sh\ncd desk && claw down now # a comment\n```", "unexpected argument"],
  ["```console\n$ claw invoke | less\n```", "AGENT is missing"],
  ["```sh\nA=1 clawdi memory add tea \\\n  --kind fact\n```", "unknown flag --kind"],
])("%j is found not to be", (text, cause) => {
  expect(unparsable(pageOf(text))).toEqual([expect.stringContaining(cause)]);
});

test("those that need nothing from outside run, and print what is shown", async () => {
  expect((await faultsInManual(runnableIn)).length).toBeGreaterThan(8);
  expect(await faultsInManual(failing)).toEqual([]);
});

test.each(["$ clawdi memory add tea --category drink", "$ clawdi memory add tea\nRemembered."])(
  "%j is found not to",
  async (exchange) => expect(await failing(pageOf(`\`\`\`console\n${exchange}\n\`\`\``))).toHaveLength(1),
);
