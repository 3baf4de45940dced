// The rest of Discord that one bot needs to log in, hear and answer: its gateway websocket, and the routes around it.
// Clients know Discord only as https://discord.com, so this serves TLS, with a certificate that the test makes.
import { hash } from "node:crypto";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import { mockDiscord } from "./mock-discord.mjs";

const GATEWAY_URL = "wss://gateway.discord.gg";
const WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
const [DISPATCH, HEARTBEAT, IDENTIFY, RESUME, INVALID_SESSION, HELLO, HEARTBEAT_ACK] = [0, 1, 2, 6, 9, 10, 11];

/** A guild with `channels` (their ids) and one bot, whose id is `botId`. `tls` is `{key, cert}`. */
export async function mockDiscordGateway({ token, botId, guildId, channels, tls, host = "127.0.0.1", port = 443 }) {
  const discord = await mockDiscord({ channels: Object.fromEntries(channels.map((id) => [id, [token]])) });
  const user = (id, fields) => ({ id, username: `user${id}`, discriminator: "0", avatar: null, ...fields });
  const bot = user(botId, { bot: true });
  const member = (who) => ({ user: who, roles: [], joined_at: "2026-01-01T00:00:00+00:00", flags: 0 });
  const channel = (id) => ({
    id,
    type: 0,
    guild_id: guildId,
    name: `room-${id}`,
    position: 0,
    permission_overwrites: [],
  });
  const everyone = { id: guildId, name: "@everyone", permissions: "8", position: 0, color: 0, flags: 0 };
  const guild = { id: guildId, name: "Test", member_count: 1, members: [member(bot)], roles: [everyone] };
  const application = { id: botId, name: "bot", description: "", icon: null, owner: bot, flags: 1 << 19 };
  const listeners = new Set();

  function post(channelId, content, author) {
    const mentioned = Array.from(content.matchAll(/<@!?(\d+)>/g), ([, id]) => (id === botId ? bot : user(id)));
    const fields = { mentions: mentioned, mention_roles: [], mention_everyone: false, pinned: false, tts: false };
    const message = discord.post(channelId, content, { author, guild_id: guildId, member: member(author), ...fields });
    for (const dispatch of listeners) dispatch("MESSAGE_CREATE", message);
    return message;
  }

  const gateway = {
    /** The bodies of the messages that the bot has sent, each with its `channel`. */
    sent: [],
    isListening: () => listeners.size > 0,
    /** Someone writes in a channel. */
    say: (channelId, content, { from = "700", isBot = false } = {}) =>
      post(channelId, content, user(from, { bot: isBot })),
  };

  const limit = { total: 1000, remaining: 1000, reset_after: 0, max_concurrency: 1 };
  const routes = [
    [/^GET \/gateway(\/bot)?$/, () => ({ url: GATEWAY_URL, shards: 1, session_start_limit: limit })],
    [/^GET \/users\/(@me|%40me|\d+)$/, () => bot],
    [
      /^GET (\/oauth2)?\/applications\/@me$/,
      () => ({ ...application, bot_public: false, bot_require_code_grant: false, verify_key: "" }),
    ],
    [/^\w+ \/applications\/.*\/commands$/, () => []],
    [/^GET \/guilds\/\d+$/, () => guild],
    [/^GET \/guilds\/\d+\/channels$/, () => channels.map(channel)],
    [/^GET \/channels\/(\d+)$/, ([, id]) => channel(id)],
    [/^(POST|PUT|DELETE) \/channels\/\d+\/(typing|messages\/\d+\/reactions\/.*)$/, () => ({})],
    [
      /^POST \/channels\/(\d+)\/messages$/,
      ([, id], body) => {
        gateway.sent.push({ channel: id, ...JSON.parse(body) });
        return post(id, gateway.sent.at(-1).content ?? "", bot);
      },
    ],
  ];

  const server = createServer(tls, async (request, response) => {
    const asked = `${request.method} ${request.url.replace(/^\/api(\/v\d+)?|\?.*/g, "")}`;
    const [pattern, answer] = routes.find(([candidate]) => candidate.test(asked)) ?? [];
    if (!answer) return discord.server.emit("request", request, response);
    const isKnown = request.headers.authorization === `Bot ${token}`;
    const body = isKnown ? answer(pattern.exec(asked), await text(request)) : { message: "401: Unauthorized", code: 0 };
    response.writeHead(isKnown ? 200 : 401, { "content-type": "application/json" }).end(JSON.stringify(body));
  });

  server.on("upgrade", (request, socket) => {
    let sequence = 0;
    const dispatch = (t, d) => send({ op: DISPATCH, t, d, s: ++sequence });
    const send = acceptWebSocket(request, socket, ({ op, d }) => {
      if (op === HEARTBEAT) send({ op: HEARTBEAT_ACK });
      if (op === RESUME) send({ op: INVALID_SESSION, d: false });
      if (op !== IDENTIFY) return;
      if (d.token.replace(/^Bot /, "") !== token) return socket.end();
      const session = { v: 10, session_id: "session", resume_gateway_url: GATEWAY_URL };
      dispatch("READY", { ...session, user: bot, application, guilds: [{ id: guildId, unavailable: true }] });
      dispatch("GUILD_CREATE", {
        ...guild,
        unavailable: false,
        voice_states: [],
        threads: [],
        channels: channels.map(channel),
      });
      listeners.add(dispatch);
    });
    socket.on("close", () => listeners.delete(dispatch));
    send({ op: HELLO, d: { heartbeat_interval: 41_250 } });
  });
  await new Promise((resolve) => server.listen(port, host, resolve));
  return gateway;
}

/** As much of RFC 6455 as whole JSON messages under 64 KB need. Returns the function that sends one. */
function acceptWebSocket(request, socket, receive) {
  const accept = hash("sha1", request.headers["sec-websocket-key"] + WEBSOCKET_GUID, "base64");
  const headers = ["Upgrade: websocket", "Connection: Upgrade", `Sec-WebSocket-Accept: ${accept}`];
  socket.write(`HTTP/1.1 101 Switching Protocols\r\n${headers.join("\r\n")}\r\n\r\n`);

  let unread = Buffer.alloc(0);
  socket.on("error", () => socket.destroy());
  socket.on("data", (bytes) => {
    unread = Buffer.concat([unread, bytes]);
    for (let frame = frameIn(unread); frame; frame = frameIn(unread)) {
      unread = unread.subarray(frame.end);
      if (frame.opcode === 1) receive(JSON.parse(frame.payload));
      if (frame.opcode === 8) socket.end();
    }
  });
  return (message) => {
    const payload = Buffer.from(JSON.stringify({ t: null, s: null, d: null, ...message }));
    const length = payload.length < 126 ? [payload.length] : [126, payload.length >> 8, payload.length & 0xff];
    socket.write(Buffer.concat([Buffer.from([0x81, ...length]), payload]));
  };
}

function frameIn(bytes) {
  if (bytes.length < 6) return undefined;
  const isLong = (bytes[1] & 0x7f) === 126;
  const start = isLong ? 8 : 6;
  const end = start + (isLong ? bytes.readUInt16BE(2) : bytes[1] & 0x7f);
  if (bytes.length < end) return undefined;
  const mask = bytes.subarray(start - 4, start);
  return { opcode: bytes[0] & 0x0f, payload: bytes.subarray(start, end).map((byte, at) => byte ^ mask[at % 4]), end };
}
