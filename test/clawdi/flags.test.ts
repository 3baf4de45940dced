import { expect, test } from "bun:test";
import { codexSession, machine } from "./support.ts";

const words = (command) => command.split(" ");

test("a project takes the slug that it is given, and none is shared in", async () => {
  using me = machine();
  await me.clawdi(...words("project create Shop --slug web"));
  const slugs = async (flags) => (await me.json(...words(`project list ${flags}`))).map(({ slug }) => slug);

  expect(await slugs("--owned --include-workspaces")).toEqual(["web", "personal"]);
  expect(await slugs("--shared-with-me")).toEqual([]);
});

test("the vault takes a section, an empty value only on request, and no prompt without a terminal", async () => {
  using me = machine({ "a.env": "USER=ana\n" });
  await me.clawdi(...words("vault import a.env --vault prod --section db --yes"));
  const { stdout, stderr } = await me.attempt(words("read prod/db/USER --debug"));
  expect(stdout).toBe("ana\n");
  expect(stderr).toEndWith("/vault/prod/section/db/field/USER in personal\n");

  expect(await me.refusal(...words("vault set BLANK --value="))).toContain("--allow-empty");
  await me.clawdi(...words("vault set BLANK --value= --allow-empty"));
  expect(await me.clawdi("read", "BLANK")).toBe("");
  expect(await me.refusal(...words("vault set KEY --prompt"))).toContain("--stdin");
});

test("sessions are listed for all agents on request, and are the only thing to push", async () => {
  using me = machine(codexSession("c1", "Fix cron drift"));
  expect(await me.json(...words("session list --all --agent hermes"))).toEqual([]);
  expect(await me.json(...words("session list --all --all-agents"))).toMatchObject([{ local_id: "c1" }]);
  expect(await me.clawdi(...words("push --all --modules sessions"))).toContain("imported 1");
  expect(await me.refusal(...words("push --all --modules skills"))).toContain("sessions");
});

test("a provider keeps its label and its agents' variable, and a live test gives up in time", async () => {
  using me = machine();
  const silent = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Promise(() => {}) });
  using _stop = { [Symbol.dispose]: () => silent.stop(true) };
  const add = `ai-provider add main --type mistral --auth none --base-url ${silent.url} --label Main --agent-env KEY`;

  expect(await me.json(...words(add))).toMatchObject({ label: "Main", runtime_env_name: "KEY" });
  expect(await me.refusal(...words("ai-provider test main --live --timeout 1"))).toContain("timed out");
});
