import type { Feed } from "#contracts/agent-files";
import type { AuditDetails } from "#contracts/audit";
import { type Section, standing, withNote } from "../context/section.ts";
import type { FeedContent } from "./fetch-feed.ts";

/** A feed as the model would see it. */
export interface FeedBlock {
  feed: Feed;
  /** Undefined if the feed is unavailable. */
  content: FeedContent | undefined;
  /** Undefined if the feed is empty. */
  section: Section | undefined;
  /** What it takes of the budget for all feeds. */
  bytes: number;
  /** What the audit says of its sizes. */
  sizes: AuditDetails;
}

/** Makes a feed's block, once it is known how many bytes the feeds before it have left. */
export type Layout = (room: number) => FeedBlock;

interface Trimmings {
  isStale?: boolean;
  /** A last line of ours. */
  notice?: string;
  /** Kept with the section's mark. */
  note?: string;
}

export const sectionName = ({ name }: Feed): string => `feed ${name}`;

export function feedBlock(feed: Feed, content: FeedContent | undefined, trimmings: Trimmings = {}): FeedBlock {
  const text = content?.text === "" ? "" : blockText(feed, content, trimmings);
  const bytes = Buffer.byteLength(text);
  const sizes = {
    feed_truncated: content?.isTruncated ?? false,
    feed_source_bytes: content?.sourceBytes ?? 0,
    feed_source_exact: !content?.isTruncated,
    feed_content_bytes: Buffer.byteLength(content?.text ?? ""),
    feed_block_bytes: bytes,
  };
  const section = text ? withNote(standing("feed", sectionName(feed), text), trimmings.note ?? "") : undefined;
  return { feed, content, section, bytes, sizes };
}

/** For a feed that has nothing to add to what a conversation was told, and is not to be withdrawn either. */
export function unchangedBlock(feed: Feed, mark: string): FeedBlock {
  const section: Section = { kind: "feed", name: sectionName(feed), text: "", mark };
  return { feed, content: undefined, section, bytes: 0, sizes: { feed_block_bytes: 0 } };
}

function blockText({ name, source }: Feed, content: FeedContent | undefined, { isStale, notice }: Trimmings): string {
  const body = content?.isJson ? `\`\`\`json\n${content.text}\n\`\`\`` : content?.text;
  const lines = [
    `--- BEGIN FEED: ${name} (from ${source}${isStale ? ", STALE" : ""}) ---`,
    body ?? "[Feed unavailable]",
    content?.isTruncated && "[Content truncated]",
    notice,
    `--- END FEED: ${name} ---`,
  ];
  return lines.filter(Boolean).join("\n");
}
