// A channel feed's first line: `[channel-context delta] kind=delta_tail messages=2 cursor=1:902 ...`

import type { Feed } from "#contracts/agent-files";
import type { AuditDetails } from "#contracts/audit";
import { advanced, type Cursors, parseCursors } from "./cursors.ts";
import type { FeedContent } from "./fetch-feed.ts";

export type ChannelHeader = Readonly<Record<string, string | undefined>>;

const MESSAGE_LINE = /^\[[^\]\n]{0,40} source=([\w.-]+)\/(\d+)\]/gm;

export function headerOf(content: FeedContent | undefined): ChannelHeader {
  const [line = ""] = /^\[channel-.*/.exec(content?.text ?? "") ?? [];
  return Object.fromEntries(line.split(" ").map((word) => word.split("=", 2)));
}

/** How far the text takes its reader. If we cut it, that is short of the header's cursor, and the rest comes next. */
export function reachOf({ text, isTruncated }: FeedContent, header: ChannelHeader): Cursors {
  const served = parseCursors(header.cursor);
  if (!isTruncated) return served;
  const begun = [...text.matchAll(MESSAGE_LINE)].map(([, channel, id]) => parseCursors(`${channel}:${id}`));
  // The last was cut, unless it is the only one: one endless message must not block its channel for good.
  const shown = (begun.length > 1 ? begun.slice(0, -1) : begun).reduce(advanced, new Map());
  // Anyone can post a line that looks like the start of a message.
  const credible = new Map([...shown].filter(([channel, id]) => id <= (served.get(channel) ?? -1n)));
  return credible.size > 0 ? credible : served;
}

export function gapNotice({ kind, omitted, range = "" }: ChannelHeader): string | undefined {
  if (kind !== "delta_tail" || !(Number(omitted) > 0)) return undefined;
  const newest = range.split("..").at(-1);
  return `[channel-context delta] coverage_partial=true omitted_after_cursor=${omitted} newest_returned=${newest}`;
}

export function channelEvent(feed: Feed, content: FeedContent | undefined): AuditDetails {
  const header = headerOf(content);
  const filled = header.messages === "0" ? "empty" : "ok";
  return {
    kind: header.kind,
    channels: header.channels?.split(","),
    retained: countIn(header.retained ?? header.available),
    returned: countIn(header.messages),
    omitted: countIn(header.omitted),
    raw_bytes: countIn(header.raw_bytes),
    digest_bytes: countIn(header.digest_bytes),
    digest_blocks: countIn(header.digest_blocks),
    coverage_gaps: countIn(header.coverage_gaps),
    deterministic_only: header.deterministic_only && header.deterministic_only === "true",
    source: feed.source,
    status: content ? filled : "error",
  };
}

/** Reads `12`, and `12/since-24h`. */
export function countIn(text = ""): number | undefined {
  return /^\d/.test(text) ? Number.parseInt(text, 10) : undefined;
}
