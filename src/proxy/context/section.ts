import type { Turn } from "../turn/turn.ts";

/** One part of the context that we add. It is sent again only when its text changes. */
export interface Section {
  /** The same from turn to turn, and fit to show the model: `time`, `feed prices`. */
  name: string;
  text: string;
  /** Whether the model must be told when it is gone. An instruction stands until then; a recalled memory does not. */
  isStanding?: boolean;
}

/** What the model has been told so far in this conversation: a hash of each section, by name. */
export type Told = Readonly<Record<string, string>>;

export type ContextSource = (turn: Turn, told: Told) => Section[] | Promise<Section[]>;

const STANDING = "!";

export function hashOf({ text, isStanding }: Section): string {
  return (isStanding ? STANDING : "") + Bun.hash.xxHash3(text).toString(36);
}

export function wasStanding(hash: string): boolean {
  return hash.startsWith(STANDING);
}
