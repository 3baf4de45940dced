import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { claw as commands } from "#cli/claw";
import { claw, repository } from "../support/binaries.ts";
import { folder } from "../support/folder.ts";
import { commandRunBy, commandsIn } from "./shown-commands.ts";

const SKILL = await Bun.file(join(repository, "src/cli/skill/SKILL.md")).text();
const [FOR_CLAUDE, FOR_OTHERS] = [".claude", ".agents"].map((home) => `${home}/skills/clawdapus-cli/SKILL.md`);

const install = (home, ...flags) => claw(["skill", "install", ...flags], { env: { HOME: home.root } });
const blocks = (language) =>
  [...SKILL.matchAll(new RegExp(`\`\`\`${language}\n([^\`]*)`, "g"))].map(([, text]) => text);

test("the skill is installed for Claude Code and for the other coding agents", async () => {
  using home = folder();

  expect((await install(home)).status).toBe(0);

  expect([home.read(FOR_CLAUDE), home.read(FOR_OTHERS)]).toEqual([SKILL, SKILL]);
});

test("someone else's skill of that name is kept, unless forced", async () => {
  using home = folder({ [FOR_CLAUDE]: "Mine" });

  expect(await install(home)).toMatchObject({ status: 1, stderr: expect.stringContaining("--force") });
  expect([home.read(FOR_CLAUDE), home.read(FOR_OTHERS)]).toEqual(["Mine", SKILL]);

  expect((await install(home, "--force")).status).toBe(0);
  expect(home.read(FOR_CLAUDE)).toBe(SKILL);
});

test("a refresh updates an older copy, and adds none", async () => {
  using home = folder({ [FOR_CLAUDE]: SKILL.slice(0, 600) });

  await install(home, "--refresh");

  expect(home.read(FOR_CLAUDE)).toBe(SKILL);
  expect(existsSync(home.path(FOR_OTHERS))).toBe(false);
});

test("every command that the skill shows exists, and takes the flags shown", () => {
  const inline = [...SKILL.matchAll(/`(claw [^`\n]+)`/g)].map(([, line]) => line);
  const shown = [...inline, ...blocks("sh").join("").split("\n")].flatMap((line) => commandsIn(line, "claw"));

  expect(shown.length).toBeGreaterThan(30);
  for (const words of shown) expect(commandRunBy(commands, words).run, words.join(" ")).toBeDefined();
});

test("the pod that the skill shows has no problems", async () => {
  const [[Clawfile], [podFile]] = [blocks("dockerfile"), blocks("yaml")];
  using pod = folder({ "claw-pod.yml": podFile, Clawfile, "AGENTS.md": "Be brief.\n" });

  const { stdout } = await claw(["check"], { cwd: pod.root, env: { OPENAI_API_KEY: "sk-0123456789", PATH: pod.root } });

  expect(stdout).toBe("claw-pod.yml: no problems\n");
});
