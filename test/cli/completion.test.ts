import { afterAll, expect, test } from "bun:test";
import { dirname } from "node:path";
import { binary, run } from "../support/binaries.ts";
import { folder } from "../support/folder.ts";
import { withProgram } from "../support/needs.ts";

const here = folder({
  "claw-pod.yml": {
    services: {
      analyst: { image: "a", "x-claw": { count: 2, memory: { service: "notes" } } },
      "archive;id": { image: "a" },
      notes: { image: "n" },
    },
  },
  "staging/claw-pod.yml": { services: { tester: { image: "t" } } },
  "broken/claw-pod.yml": "services: [",
});
afterAll(() => here[Symbol.dispose]());

test.each([
  ["claw ap", ["approvals", "api"]],
  ["claw help api schedule p", ["pause"]],
  ["claw pull --no", ["--no-runners"]],
  ["claw doctor ", ["--json"]],
  ["claw init --cllama ", ["yes", "no"]],
  ["claw logs notes a", ["analyst", "analyst-0", "analyst-1"]],
  ["claw invoke --session s ", ["analyst", "analyst-0", "analyst-1"]],
  ["claw memory backfill ", ["notes"]],
  ["claw -f staging logs ", ["tester"]],
  ["claw logs -f broken ", []],
  ["claw audit --claw ", []],
  ["claw run -- --d", []],
  ["clawdi memory list --category=p", ["--category=preference", "--category=pattern"]],
])("after %p come %p", async (line, offers) => {
  const [program, ...words] = line.split(" ");

  const { stdout, stderr } = await run([binary(program), "__complete", ...words], { cwd: here.root });

  expect(stdout.match(/^[^\t\n]+/gm) ?? []).toEqual(offers);
  expect(stderr).toBe("");
});

const SHELLS = {
  bash: { flags: ["--norc", "--noprofile"], setUp: (program) => `eval "$(${program} completion bash)"` },
  zsh: { flags: ["-f"], setUp: (program) => `autoload compinit; compinit -uD; eval "$(${program} completion zsh)"` },
  fish: { flags: ["--no-config"], setUp: (program) => `${program} completion fish | source` },
};

/** What the shell makes of `keys`, typed at its prompt on a terminal. */
async function completed(shell, keys) {
  const { promise, resolve } = Promise.withResolvers();
  let shown = "";
  const data = (_terminal, bytes) => {
    shown += Buffer.from(bytes);
    const [, line] = /<<(claw[^>\n]*)>>/.exec(shown) ?? [];
    if (line) resolve(line);
  };
  const env = { PATH: `${dirname(binary("claw"))}:${process.env.PATH}`, HOME: here.root, TERM: "dumb" };
  const child = Bun.spawn([shell, ...SHELLS[shell].flags, "-i"], {
    cwd: here.root,
    env,
    terminal: { data, cols: 200 },
  });
  here.write("show", 'printf "<<%s>>\\n" "$*"');
  // Ctrl-A goes to the start of the line, which is then printed instead of run.
  child.terminal.write(`${SHELLS[shell].setUp(keys.split(" ")[0])}\n${keys}\x01sh show \n`);
  const line = await promise;
  child.kill("SIGKILL");
  child.terminal.close();
  return line;
}

for (const shell of Object.keys(SHELLS)) {
  withProgram(shell)(`Tab in ${shell}`, () => {
    test.each([
      ["claw his\tex\t--li\t", "claw history export --limit"],
      ["claw logs -f staging/cl\tte\t", "claw logs -f staging/claw-pod.yml tester"],
      ["claw init --type=herm\t--platform sl\t", "claw init --type=hermes --platform slack"],
      ["claw logs --file=staging te\t", "claw logs --file=staging tester"],
      ["clawdi va\tatt\t", "clawdi vault attach"],
    ])("makes %j into %p", async (keys, line) => {
      expect(await completed(shell, keys)).toBe(line);
    });
  });
}
