import { join } from "node:path";
import { fakeProvider } from "../fake-provider.ts";
import { folder } from "../folder.ts";
import { installed, recentNode } from "../programs.ts";
import { startProxy } from "../proxy.ts";
import { managedTool, toolService, withTools } from "../tool-service.ts";
import { LOOPBACK_ONLY } from "./runners.ts";

const PROMPTS = ["Buy what the note says.", "Read it again, and add up."];

/**
 * Has a real runner hold a scripted conversation that mixes its own tool with a managed HTTP tool and the MCP
 * project's reference server, under a feed that changes on every request. With `isProxied: false` it talks straight to
 * the provider, and the managed rounds are left out.
 */
export async function holdConversation(runner, { isProxied = true } = {}) {
  using home = folder({ "work/note.txt": "Two crates of tea.", "work/more.txt": "And three of coffee." });
  const managed = (reply) => (isProxied ? [reply] : []);
  await using provider = fakeProvider([
    ...managed({
      thinking: "The shop first.",
      text: "Asking the shop.",
      calls: [{ name: "shop_buy", args: { qty: 2 } }],
    }),
    { thinking: "Now the note.", text: "Reading the note.", calls: [runner.readCall(home.path("work/note.txt"))] },
    ...managed({ calls: [{ name: "everything_echo", args: { message: "tea" } }] }),
    "The tea is ordered.",
    { calls: [runner.readCall(home.path("work/more.txt"))] },
    ...managed({ text: "Adding up.", calls: [{ name: "everything_get-sum", args: { a: 2, b: 3 } }] }),
    "Five crates in all.",
  ]);
  await using shop = toolService({ order: "A-17" });
  await using market = toolService((_, index) => ({ tick: index }));
  await using everything = await startEverything();
  const mcp = { transport: "mcp", path: "/mcp" };
  const tools = [
    managedTool(shop, "shop.buy"),
    managedTool(everything, "everything.echo", mcp),
    managedTool(everything, "everything.get-sum", mcp),
  ];
  const feeds = [{ name: "prices", source: "market", url: market.url, ttl: 0.001 }];
  await using proxy = await startProxy({ provider, agents: { bot: withTools(tools, {}, { "feeds.json": feeds }) } });

  const url = isProxied ? proxy.url : new URL(provider.url).origin;
  const say = await runner.start({ home, url, token: proxy.tokenOf() });
  const runs = [];
  for (const prompt of PROMPTS) runs.push(await say(prompt));
  return { runs, requests: provider.requests, orders: shop.calls, history: await proxy.history() };
}

async function startEverything() {
  const name = "@modelcontextprotocol/server-everything";
  const program = join(await installed(name), "node_modules", name, "dist/index.js");
  const env = { ...LOOPBACK_ONLY, PORT: "0" };
  const child = Bun.spawn([await recentNode(), program, "streamableHttp"], { env, stdout: "ignore", stderr: "pipe" });
  let log = "";
  for await (const chunk of child.stderr.values({ preventCancel: true })) {
    log += Buffer.from(chunk);
    const port = /loopback port (\d+)/.exec(log)?.[1];
    if (port) return { url: `http://127.0.0.1:${port}`, [Symbol.asyncDispose]: () => child[Symbol.asyncDispose]() };
  }
  throw new Error(`${name} exited: ${log}`);
}
