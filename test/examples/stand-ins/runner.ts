#!/usr/bin/env bun
// Stands in for any runner, and connects to no chat. As `openclaw agent` it takes one turn through the proxy, in a
// conversation of its own. Otherwise it only stays up, and answers OpenClaw's health check.

async function turn(message) {
  const config = await Bun.file(process.env.OPENCLAW_CONFIG_PATH).json();
  const { baseUrl, models } = config.models.providers.cllama;
  const messages = [
    { role: "system", content: await Bun.file("/claw/AGENTS.md").text() },
    { role: "user", content: message },
  ];
  const response = await fetch(`${baseUrl}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${process.env.CLLAMA_TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify({ model: models[0].id, messages }),
  });
  return response.json();
}

if (process.argv[2] === "agent") {
  const { choices, error } = await turn(await Bun.stdin.text());
  if (error) console.error(error.message);
  else console.log(JSON.stringify({ result: { payloads: [{ text: choices[0].message.content }] } }));
  process.exitCode = error ? 1 : 0;
} else {
  const chats = (process.env.CLAW_CHATS ?? "").split(" ");
  const payload = { channelAccounts: Object.fromEntries(chats.map((name) => [name, [{ connected: true }]])) };
  Bun.serve({
    hostname: "127.0.0.1",
    port: 18_789,
    fetch: (request, server) => (server.upgrade(request) ? undefined : new Response("ready")),
    websocket: {
      open: (socket) => socket.send(JSON.stringify({ event: "connect.challenge" })),
      message: (socket, text) => socket.send(JSON.stringify({ id: JSON.parse(text).id, payload })),
    },
  });
}
