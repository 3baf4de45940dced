import { afterAll, expect, test } from "bun:test";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { run } from "../support/binaries.ts";
import { folder } from "../support/folder.ts";
import { modelReply } from "../support/model-replies.ts";
import { startProxy } from "../support/proxy.ts";

// The build removes the parts of Bun that look unused, and no other test of the binary needs these.

const ANSWER = "Grüße, 你好, مرحبا 🦞";
const COMPRESSORS = { identity: (text) => text, gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync };

const keys = folder({});
const request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem -addext";
await run([...request.split(" "), "subjectAltName=DNS:localhost"], { cwd: keys.path("") });
const trusting = { NODE_EXTRA_CA_CERTS: keys.path("cert.pem") };

/** Answers in the encoding that the request asks for. */
const server = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  tls: { key: keys.read("key.pem"), cert: keys.read("cert.pem") },
  async fetch(http) {
    const encoding = /encode as (\w+)/.exec(await http.text())[1];
    const text = JSON.stringify(modelReply("/v1/chat/completions", ANSWER, "gpt-4o").json);
    const headers = { "content-type": "application/json", "content-encoding": encoding };
    return new Response(COMPRESSORS[encoding](text), { headers });
  },
});
const provider = { url: `https://localhost:${server.port}/v1` };

afterAll(async () => {
  await server.stop(true);
  keys[Symbol.dispose]();
});

const answerOf = async (response) => (await response.json()).choices[0].message.content;

test("a provider is reached by name over TLS, and read however it compresses", async () => {
  await using proxy = await startProxy({ provider, env: trusting });

  for (const encoding of Object.keys(COMPRESSORS))
    expect(await answerOf(await proxy.chat(`encode as ${encoding}`))).toBe(ANSWER);
});

test.each([
  ["is not trusted", provider, {}],
  ["is for another name", { url: `https://127.0.0.1:${server.port}/v1` }, trusting],
])("a provider whose certificate %s is refused", async (_, provider, env) => {
  await using proxy = await startProxy({ provider, env });

  const response = await proxy.chat("encode as identity");

  expect(response.status).toBe(502);
  expect(await response.text()).toMatch(/cert/i);
});

test("a provider is reached through the proxy that HTTPS_PROXY names", async () => {
  const asked = [];
  const tunnels = createServer((client) =>
    client.once("data", (head) => {
      asked.push(head.toString());
      const upstream = connect(server.port, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
      for (const socket of [client, upstream]) socket.on("error", () => socket.destroy());
      client.pipe(upstream).pipe(client);
    }),
  );
  await once(tunnels.listen(0, "127.0.0.1").unref(), "listening");
  const HTTPS_PROXY = `http://user:pass@127.0.0.1:${tunnels.address().port}`;
  await using proxy = await startProxy({ provider, env: { ...trusting, HTTPS_PROXY } });

  expect(await answerOf(await proxy.chat("encode as identity"))).toBe(ANSWER);
  expect(asked).toEqual([expect.stringContaining(`CONNECT localhost:${server.port}`)]);
  tunnels.close();
});
