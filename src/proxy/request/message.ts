import { Piece } from "#json/piece";
import type { JsonObject } from "#json/values";

/** An `aside` is a note that a runner adds to one request and leaves out of the next. */
export type Role = "system" | "user" | "assistant" | "tool" | "aside";

/** What stays the same about a message however a runner rewrites it between turns. */
export interface Gist {
  role: Role;
  text: string;
  callIds?: string[];
}

const ASIDE_OPENING = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>";

export class Message extends Piece {
  readonly role: Role;
  /** A 52-bit hash of the gist; 0 for a message that does not tell one conversation from another. */
  readonly identity: number;
  /** Whether it holds something other than words, such as an image or a file. */
  readonly hasAttachment: boolean;

  constructor(bytes: Buffer, gist: Gist, hasAttachment = false) {
    super(bytes);
    this.hasAttachment = hasAttachment;
    this.role = gist.role === "user" && gist.text.startsWith(ASIDE_OPENING) ? "aside" : gist.role;
    this.identity = identityOf(this.role, gist);
  }

  parse(): JsonObject {
    return JSON.parse(this.bytes.toString());
  }
}

/** Cache marks, reasoning and the shape of content are not in a gist at all. The rest is left out here. */
export function identityOf(role: Role, { text, callIds = [] }: Gist): number {
  // System prompts carry dates, and runners shorten old tool results.
  if (role !== "user" && role !== "assistant") return 0;
  // OpenClaw strips call ids of all but letters and digits.
  const essence = text.trim() + callIds.join("").replace(/[^A-Za-z0-9]/g, "");
  if (essence === "" && role === "assistant") return 0;
  return Number(Bun.hash.xxHash3(essence, role === "user" ? 1n : 2n) >> 12n) || 1;
}

/** A reply can be several messages, and is known by the first that says something. */
export function identityOfReply(identities: number[]): number {
  return identities.find((identity) => identity !== 0) ?? 0;
}
