import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { fakeService } from "../support/fake-service.ts";
import { API_KEY, machine } from "./support.ts";

const words = (command) => ["ai-provider", ...command.split(" ")];

test("providers are added, edited and removed, and a default only by force", async () => {
  using me = machine();
  await me.clawdi(...words("add main --type openai --auth env:OPENAI_API_KEY --set-default"));
  await me.clawdi(...words("edit main --default-model gpt-4o --api-mode openai_chat"));

  expect(await me.json(...words("list"))).toEqual({
    schema_version: 1,
    defaults: { chat_provider_id: "main" },
    providers: [
      {
        id: "main",
        type: "openai",
        base_url: "https://api.openai.com/v1",
        api_mode: "openai_chat",
        auth: { type: "secret_ref", ref: "env:OPENAI_API_KEY" },
        models: [{ id: "gpt-4o" }],
      },
    ],
  });
  expect(await me.refusal(...words("add main --type mistral --auth env:KEY"))).toContain("--replace");
  expect(await me.refusal(...words("remove main"))).toContain("--force");
  await me.clawdi(...words("remove main --force"));
  expect(await me.json(...words("list"))).toEqual({ schema_version: 1, defaults: {}, providers: [] });
});

test.each([
  [`add main --type openai --auth ${API_KEY}`, "never be the key"],
  ["add main --type openai --auth none", "loopback or private"],
  ["add main --type openai --auth env:KEY --base-url https://models.example/v1?key=abc123", "no query"],
  ["add Main --type openai --auth env:KEY", "its id must be"],
  ["add main --type anthropic --auth env:KEY --api-mode openai_chat", "must be anthropic_messages"],
  ["add main --type custom_openai_compatible --auth env:KEY", "base URL"],
])("%s is refused", async (command, complaint) => {
  using me = machine();
  const said = await me.refusal(...words(command));
  expect(said).toContain(complaint);
  expect(said).not.toContain(API_KEY);
});

test("a provider whose type changes does not keep the old type's address", async () => {
  using me = machine();
  await me.clawdi(...words("add main --type openai --auth env:OPENAI_API_KEY"));
  expect(await me.json(...words("edit main --type mistral --auth env:MISTRAL_API_KEY"))).toMatchObject({
    base_url: "https://api.mistral.ai/v1",
    api_mode: "openai_chat",
  });
});

test("validate finds what was edited in by hand", async () => {
  const open = { id: "open", type: "mistral", base_url: "https://models.example/v1", auth: { type: "none" } };
  using me = machine({ ".clawdi/ai-providers/catalog.json": { schema_version: 1, providers: [open] } });

  expect(await me.attempt(words("validate"))).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("open: only"),
  });
  expect(await me.clawdi(...words("validate open --allow-no-auth-public"))).toBe("Valid");
});

test("test calls the provider only with --live, using a key from the vault", async () => {
  await using provider = fakeService({ "/v1/models": { data: [{ id: "small" }] } });
  using me = machine();
  await me.clawdi(...words(`add main --type anthropic --auth clawdi://default/KEY --base-url ${provider.url}`));
  expect(await me.refusal(...words("test main"))).toContain("Vault reference not found");
  await me.clawdi("vault", "set", "KEY", "--value", API_KEY);

  await me.clawdi(...words("test main"));
  expect(provider.requests).toEqual([]);
  expect(await me.json(...words("test main --live"))).toMatchObject({ ok: true, models: ["small"] });
  expect(provider.requests[0].headers["x-api-key"]).toBe(API_KEY);
  expect(await me.refusal(...words("test main --live --model large"))).toContain("does not list");
});

test("keys leave only encrypted, and arrive only with the passphrase", async () => {
  const passphrase = { CLAWDI_SECRET_EXPORT_PASSPHRASE: "correct horse" };
  using old = machine({}, { KEY: API_KEY, ...passphrase });
  await old.clawdi(...words("add main --type openai --auth env:KEY"));
  expect(await old.clawdi(...words("export"))).not.toContain("encrypted_secrets");
  expect(await old.refusal(...words("export --include-secrets"))).toContain("--secret-passphrase");
  const exported = await old.clawdi(...words("export --include-secrets --secret-passphrase"));
  expect(exported).not.toContain(API_KEY);

  using fresh = machine({ "export.json": exported }, { WRONG: "battery", ...passphrase });
  const command = "import export.json --import-secrets env-file --out keys.env";
  expect(await fresh.refusal(...words(`${command} --secret-passphrase-env WRONG`))).toContain("do not open");
  expect(existsSync(fresh.path(".clawdi/ai-providers/catalog.json"))).toBe(false);

  await fresh.clawdi(...words(command));
  expect(fresh.read("keys.env")).toBe(`KEY='${API_KEY}'\n`);
  expect(fresh.read(".clawdi/ai-providers/catalog.json")).not.toContain("encrypted_secrets");
});

test("an agent's providers are imported without their keys", async () => {
  using me = machine({
    "openclaw.json": `{ models: { providers: { // mine\n lab: { baseUrl: "http://lab:8000/v1", api: "openai-completions", apiKey: "${API_KEY}" } } } }`,
    "config.yaml": "custom_providers:\n  - name: My Box\n    base_url: http://box/v1\n    key_env: BOX_KEY\n",
  });
  await me.clawdi(...words("import --from-openclaw openclaw.json"));
  await me.clawdi(...words("import --from-hermes config.yaml"));

  expect((await me.json(...words("list"))).providers).toMatchObject([
    { id: "lab", type: "custom_openai_compatible", auth: { ref: "env:LAB_API_KEY" } },
    { id: "my-box", base_url: "http://box/v1", auth: { ref: "env:BOX_KEY" } },
  ]);
});
