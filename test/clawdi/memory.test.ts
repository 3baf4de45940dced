import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { binary, run } from "../support/binaries.ts";
import { failing, fakeService } from "../support/fake-service.ts";
import { API_KEY, machine } from "./support.ts";

const contents = (memories) => memories.map(({ content }) => content);

test("search finds the right memory in any language, and through a typo", async () => {
  using me = machine();
  const memories = {
    "deploying databases": "The team deploys the database on Fridays",
    数据库迁移: "我们的数据库迁移在周五进行",
    好きなエディタは: "田中さんはエディタにVimを使っています",
    "любимая книга": "Анна читает книгу про котов",
    "CAFE zurich": "Lunch is at the Café Zürich",
    kuberentes: "Staging runs on Kubernetes",
  };
  for (const content of Object.values(memories)) await me.clawdi("memory", "add", content);

  for (const [query, content] of Object.entries(memories)) {
    expect(contents(await me.json("memory", "search", query))).toEqual([content]);
  }
  expect(await me.clawdi("memory", "search", 'volcano" OR *')).toBe("No memories found.");
});

test("rare words outrank common ones, and a category narrows the search", async () => {
  using me = machine();
  await me.clawdi("memory", "add", "Ana searches code with ripgrep", "--category", "preference");
  for (const area of ["billing", "login", "export"]) await me.clawdi("memory", "add", `The ${area} code is old`);

  expect((await me.json("memory", "search", "code ripgrep"))[0].category).toBe("preference");
  expect(await me.json("memory", "search", "code", "--category", "fact")).toHaveLength(3);
  expect(await me.json("memory", "list", "--limit", "2")).toHaveLength(2);
});

test("a repeat is merged, and its opposite is not", async () => {
  using me = machine();
  await me.clawdi("memory", "add", "Ana does use pnpm.");
  expect(await me.clawdi("memory", "add", "  ana does  use PNPM")).toStartWith("Already stored");
  await me.clawdi("memory", "add", "Ana does not use pnpm.");
  expect(await me.json("memory", "list")).toHaveLength(2);
});

test.each([API_KEY, "AKIAIOSFODNN7EXAMPLE", "postgres://app:hunter2secret@db/app", "-----BEGIN RSA PRIVATE KEY-----"])(
  "a credential is refused without being repeated: %s",
  async (secret) => {
    using me = machine();
    const complaint = await me.refusal("memory", "add", `Use ${secret}`);
    expect(complaint).toContain("clawdi vault set <KEY> --stdin");
    expect(complaint).not.toContain(secret);
    expect(await me.clawdi("memory", "add", "The key is at clawdi://default/OPENAI_API_KEY")).toContain("stored");
  },
);

test("a reference may stand where a token would, and AWS's secret half may not be stored", async () => {
  using me = machine();
  expect(await me.clawdi("memory", "add", "Send Authorization: Bearer clawdi://prod/API_TOKEN")).toContain("stored");
  expect(await me.refusal("memory", "add", `aws_secret_access_key = ${"aB3/x".repeat(8)}`)).toContain("an AWS secret");
  expect(await me.refusal("memory", "add", `BeArEr ${"aB3x".repeat(8)}`)).toContain("a bearer token");
});

test("a removed memory leaves no trace in the files, which only their owner can read", async () => {
  using me = machine();
  await using _holdsTheJournalOpen = await me.serve();
  await me.clawdi("memory", "add", "The codeword is xylograph");
  expect(me.stored()).toContain("xylograph");

  await me.clawdi("memory", "rm", (await me.json("memory", "list"))[0].id.slice(0, 8));

  expect(me.stored()).not.toContain("xylograph");
  expect(statSync(me.path(".clawdi/clawdi.db")).mode & 0o077).toBe(0);
});

test("an embedding provider's ranking is fused in, and its failure leaves search by words", async () => {
  const vectorOf = (text) => (/dog|puppy/.test(text) ? [1, 0.1, -0.1] : [-0.1, 0.1, 1]);
  await using provider = fakeService({
    "/embeddings": ({ body }) => ({ data: body.input.map((text, index) => ({ index, embedding: vectorOf(text) })) }),
  });
  using me = machine();
  await me.clawdi("memory", "add", "Ana has a dog");
  const flags = `--type openai --auth none --base-url ${provider.url} --default-model small --capability embeddings`;
  await me.clawdi("ai-provider", "add", "local", ...flags.split(" "), "--set-default");
  await me.clawdi("memory", "add", "Invoices go out on Mondays");

  expect(contents(await me.json("memory", "search", "puppy"))).toEqual(["Ana has a dog"]);
  provider.routes["/embeddings"] = failing(500);
  expect(contents(await me.json("memory", "search", "invoice"))).toEqual(["Invoices go out on Mondays"]);
});

test("many processes can make the database and write to it at once", async () => {
  using me = machine();
  await Promise.all(Array.from({ length: 12 }, (_, n) => me.clawdi("memory", "add", `Fact number ${n % 6}`)));
  expect(await me.json("memory", "list")).toHaveLength(6);
});

test("kill -9 during writes loses nothing that was acknowledged", async () => {
  using me = machine();
  const key = await me.clawdi("key", "create", "writer");
  const acknowledged = [];
  for (const goal of [40, 80, 120]) {
    await using server = await me.serve();
    const write = async () => {
      for (;;) {
        const reply = await server.post("/v1/operations/memory.add", { content: `Fact ${Math.random()}` }, key);
        if (acknowledged.push((await reply.json()).id) === goal) process.kill(server.pid, "SIGKILL");
      }
    };
    await Promise.allSettled([write(), write(), write(), write()]);
  }

  const kept = (await me.json("memory", "list", "--limit", "1000")).map(({ id }) => id);
  expect(kept).toEqual(expect.arrayContaining(acknowledged));
  expect(await me.json("memory", "search", "fact", "--limit", "200")).toHaveLength(kept.length);
});

test("a disk with no room is named as the cause, and nothing stored before is lost", async () => {
  using me = machine();
  await me.clawdi("memory", "add", "Ana", "has", "a", "dog");
  const cramped = ["sh", "-c", 'trap "" XFSZ; ulimit -f 8; exec "$0" memory add "Ana has a cat"', binary("clawdi")];

  expect(await run(cramped, { env: me.env })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("make room"),
  });

  expect(contents(await me.json("memory", "list"))).toEqual(["Ana has a dog"]);
});

test("a database from a newer clawdi is refused and left alone", async () => {
  using me = machine();
  await me.clawdi("memory", "add", "Ana has a dog");
  using database = new Database(me.path(".clawdi/clawdi.db"));
  database.run("PRAGMA user_version = 999");

  expect(await me.refusal("memory", "list")).toContain("written by a newer clawdi");
  expect(database.query("PRAGMA user_version").get()).toEqual({ user_version: 999 });
});
