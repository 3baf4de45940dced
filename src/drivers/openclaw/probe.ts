import { DEGRADED } from "#contracts/health";
import { GATEWAY_PORT } from "./config.ts";

/**
 * JavaScript. `/readyz` passes with a chat plugin missing or its connection down, so the gateway is also asked for its
 * channels. Its own command for that takes two seconds of CPU.
 */
export const PROBE = `
const { OPENCLAW_GATEWAY_TOKEN: token, CLAW_CHATS: chats } = process.env;
const { ok } = await fetch("http://127.0.0.1:${GATEWAY_PORT}/" + (chats ? "startupz" : "readyz"));
if (!ok || !chats) process.exit(ok ? 0 : 1);

const socket = new WebSocket("ws://127.0.0.1:${GATEWAY_PORT}");
const ask = (method, params) => socket.send(JSON.stringify({ type: "req", id: method, method, params }));
const client = { id: "gateway-client", mode: "backend", version: "1", platform: "linux" };
socket.onclose = () => process.exit(1);
socket.onmessage = ({ data }) => {
  const { event, id, payload, error } = JSON.parse(data);
  if (error) throw new Error(error.message);
  if (event === "connect.challenge") {
    ask("connect", { minProtocol: 3, maxProtocol: 9, client, scopes: ["operator.read"], auth: { token } });
  }
  if (id === "connect") ask("channels.status", {});
  if (id !== "channels.status") return;
  for (const name of chats.split(" ")) {
    const [account] = payload.channelAccounts[name] ?? [];
    const cause = account ? account.lastError || "not connected" : "its plugin is not installed";
    if (!account?.connected) console.log("${DEGRADED}deaf on " + name + ": " + cause);
  }
  process.exit(0);
};
`.trim();
