import { expect, test } from "bun:test";
import { claw } from "../support/binaries.ts";
import { folder } from "../support/folder.ts";
import { podAround, podAroundClawfile } from "./complete-pod.ts";
import { faultsInManual, pageOf } from "./pages.ts";

/** A `yaml` block is part of a pod file, and a `dockerfile` block a Clawfile, unless its title names another file. */
function podsIn({ blocks }) {
  return blocks.flatMap(({ language, file, body }) => {
    if (language === "yaml" && (file ?? "claw-pod.yml") === "claw-pod.yml") return podAround(body);
    return language === "dockerfile" && (file ?? "Clawfile").endsWith("Clawfile") ? podAroundClawfile(body) : [];
  });
}

async function errorsOf(files) {
  using pod = folder(files);
  const { stdout } = await claw(["check", "--json"], { cwd: pod.root, env: { PATH: pod.root } });
  const errors = JSON.parse(stdout).diagnostics.filter(({ severity }) => severity === "error");
  return errors.map(({ code, message }) => `${code} ${message}`);
}

const errorsIn = async (page) => (await Promise.all(podsIn(page).map(errorsOf))).flat();

test("every pod file and Clawfile shown passes claw check", async () => {
  expect((await faultsInManual(podsIn)).length).toBeGreaterThan(20);
  expect(await faultsInManual(errorsIn)).toEqual([]);
});

test.each([
  ["yaml", "x-claw:\n  budget-default: { limit-usd: 1, window: 1h }", "unknown-key"],
  ["yaml", "budget: { limit-usd: lots, window: 1h }", "bad-value"],
  ["yaml", "services:\n  bot:\n    x-claw:\n      tools: [shop]", "needs-proxy"],
  ["dockerfile", "FROM scratch\nCLAW_TYPE generic\nAGENT AGENTS.md\nMODLE primary openai/gpt-4o", "unknown-directive"],
])("what is added to a %s block hides no fault in it: %j", async (language, body, code) => {
  expect(await errorsIn(pageOf(`\`\`\`${language}\n${body}\n\`\`\``))).toContainEqual(expect.stringContaining(code));
});
