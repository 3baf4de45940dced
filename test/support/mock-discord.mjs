// Discord's REST API as far as reading messages goes, with its paging, errors and rate limits as documented.
// It uses only Node's own modules, so that it also runs in a container.
import { createServer } from "node:http";

const DISCORD_EPOCH = 1_420_070_400_000n;
const MESSAGES_ROUTE = /^\/api\/v10\/channels\/([^/]+)\/messages$/;

/**
 * `channels` maps each channel's id to the bot tokens that may read it. `bucket` is the allowance of one token in one
 * channel, and `globalPerSecond` that of a token in all.
 */
export async function mockDiscord({
  channels,
  bucket = { limit: 1000, seconds: 1 },
  globalPerSecond = 50,
  host = "127.0.0.1",
  port = 0,
}) {
  const histories = new Map(Object.keys(channels).map((id) => [id, []]));
  const allowances = new Map();
  let sequence = 0n;

  const discord = {
    /** `{channel, token, query, status, at}` for each request. */
    requests: [],
    /** Change these to take a channel or a token away. */
    readers: structuredClone(channels),
    tokens: new Set(Object.values(channels).flat()),
    /** Replies to give next in place of the true ones, as `{channel?, status, headers?, body}`. */
    interruptions: [],

    /** Adds a message and returns it; change it to edit it. Post a channel's messages in the order of their times. */
    post(channel, content, { author = "ana", at = Date.now(), ...fields } = {}) {
      const id = String(((BigInt(Math.floor(at)) - DISCORD_EPOCH) << 22n) + (sequence++ % 4_194_304n));
      const user = typeof author === "string" ? { username: author } : author;
      const message = {
        id,
        type: 0,
        channel_id: channel,
        author: { id: `70000000000000${user.username.length}`, discriminator: "0", global_name: null, ...user },
        content,
        timestamp: new Date(at).toISOString().replace("Z", "000+00:00"),
        edited_timestamp: null,
        attachments: [],
        embeds: [],
        ...fields,
      };
      histories.get(channel).push(message);
      return message;
    },

    remove({ channel_id, id }) {
      histories.set(
        channel_id,
        histories.get(channel_id).filter((message) => message.id !== id),
      );
    },
  };

  /** Counts a request against a fixed window. */
  function spend(key, limit, seconds) {
    if (!(allowances.get(key)?.resetAt > Date.now())) {
      allowances.set(key, { remaining: limit, resetAt: Date.now() + seconds * 1000 });
    }
    const allowance = allowances.get(key);
    allowance.remaining--;
    return { ...allowance, resetAfter: (allowance.resetAt - Date.now()) / 1000 };
  }

  function answer({ channel, token, query }) {
    const interruption = discord.interruptions.findIndex((one) => (one.channel ?? channel) === channel);
    if (interruption >= 0) return discord.interruptions.splice(interruption, 1)[0];
    if (!discord.tokens.has(token)) return refusal(401, 0, "401: Unauthorized");
    const overall = spend(token, globalPerSecond, 1);
    if (overall.remaining < 0) return rateLimited(overall.resetAfter, { global: true });
    if (!discord.readers[channel]) return refusal(404, 10_003, "Unknown Channel");
    if (!discord.readers[channel].includes(token)) return refusal(403, 50_001, "Missing Access");

    const { remaining, resetAt, resetAfter } = spend(`${token} ${channel}`, bucket.limit, bucket.seconds);
    const headers = {
      "x-ratelimit-limit": bucket.limit,
      "x-ratelimit-remaining": Math.max(remaining, 0),
      "x-ratelimit-reset": resetAt / 1000,
      "x-ratelimit-reset-after": resetAfter,
      "x-ratelimit-bucket": "channel-messages",
    };
    if (remaining < 0) return rateLimited(resetAfter, { headers });
    return { headers, ...pageOf(histories.get(channel), query) };
  }

  discord.server = createServer((request, response) => {
    const url = new URL(request.url, "http://discord");
    const asked = {
      channel: MESSAGES_ROUTE.exec(url.pathname)?.[1],
      token: /^Bot (.+)$/.exec(request.headers.authorization ?? "")?.[1],
      query: Object.fromEntries(url.searchParams),
    };
    const { status, headers, body } = asked.channel ? answer(asked) : refusal(404, 0, "404: Not Found");
    discord.requests.push({ ...asked, status, at: performance.now() });
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await new Promise((resolve) => discord.server.listen(port, host, resolve));

  return Object.assign(discord, {
    url: `http://${host}:${discord.server.address().port}/api/v10`,
    [Symbol.dispose]: () => discord.server.close().closeAllConnections(),
  });
}

export function rateLimited(seconds, { global = false, headers } = {}) {
  return {
    status: 429,
    headers: {
      ...headers,
      ...(global && { "x-ratelimit-global": "true" }),
      "x-ratelimit-scope": global ? "global" : "user",
      "retry-after": Math.ceil(seconds),
    },
    body: { message: "You are being rate limited.", retry_after: seconds, global },
  };
}

/** Always newest first. `after` gives the messages that follow right upon it, not the latest. */
function pageOf(history, { limit = "50", before, after }) {
  const size = Number(limit);
  if (!(size >= 1 && size <= 100) || (before && after)) return refusal(400, 50_035, "Invalid Form Body");
  const countWhile = (holds) => history.findLastIndex(({ id }) => holds(BigInt(id))) + 1;
  if (after) {
    const start = countWhile((id) => id <= BigInt(after));
    return { status: 200, body: history.slice(start, start + size).reverse() };
  }
  const end = before ? countWhile((id) => id < BigInt(before)) : history.length;
  return { status: 200, body: history.slice(Math.max(0, end - size), end).reverse() };
}

function refusal(status, code, message) {
  return { status, body: { message, code } };
}
