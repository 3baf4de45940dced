import { basename, sep } from "node:path";
import { log } from "#command-line/log";
import { messageOf } from "#text/errors";
import type { Call } from "../operation.ts";
import type { AgentType } from "../projects/agents.ts";
import type { Transcript } from "../sessions/session.ts";
import { importSessions, importStamps, withoutSecrets } from "../sessions/storing.ts";
import { AGENT_HOMES, type LocalAgent, nameOf } from "./agent-homes.ts";
import { claudeCodeSources } from "./claude-code.ts";
import { codexSources } from "./codex.ts";
import { hermesSources } from "./hermes.ts";
import { openClawSources } from "./openclaw.ts";
import { podSources } from "./pod-history.ts";
import type { Source } from "./source.ts";

const FINDERS = {
  claude_code: claudeCodeSources,
  codex: codexSources,
  openclaw: openClawSources,
  hermes: hermesSources,
};
/** Small enough that other writers never wait long for the database. */
const BATCH_CHARACTERS = 2_000_000;

/** All that one agent has on disk. */
export interface Archive {
  agent: string;
  type: AgentType;
  sources: Source[];
}

/** Which projects' sessions are wanted, as absolute paths. */
export interface Selection {
  within?: string;
  except?: string[];
}

export interface Tally {
  agent: string;
  sessions: number;
  unchanged: number;
  unreadable: number;
}

export function localArchive(type: LocalAgent): Archive {
  return { agent: nameOf(type), type, sources: FINDERS[type](AGENT_HOMES[type]()) };
}

export function podArchives(folder: string): Archive[] {
  return podSources(folder).map(({ agent, source }) => ({
    agent: `${agent}@${basename(folder)}`,
    type: "pod",
    sources: [source],
  }));
}

/** Imports the sources that have changed. Secrets are removed before anything is sent. */
export async function push(
  call: Call,
  { agent, type, sources }: Archive,
  selection: Selection,
  dryRun = false,
): Promise<Tally> {
  const known = new Map((await call(importStamps, { agent })).map(({ source, stamp }) => [source, stamp]));
  // A source of which some was left out is up to date only for that same selection.
  const partly = (stamp: string): string => `${stamp} ${Bun.hash(JSON.stringify(selection))}`;
  const changed = sources.filter(({ name, stamp }) => known.get(name) !== stamp && known.get(name) !== partly(stamp));
  const tally = { agent, sessions: 0, unchanged: sources.length - changed.length, unreadable: 0 };

  let batch = { sessions: [] as Transcript[], stamps: [] as { source: string; stamp: string }[], characters: 0 };
  const flush = async (): Promise<void> => {
    if (!dryRun) await call(importSessions, { agent, type, sessions: batch.sessions, stamps: batch.stamps });
    batch = { sessions: [], stamps: [], characters: 0 };
  };
  for (const source of changed) {
    const all = readOrWarn(source);
    const wanted = all?.filter((session) => isSelected(session, selection)) ?? [];
    for (const session of wanted) {
      if (batch.characters > BATCH_CHARACTERS) await flush();
      batch.sessions.push(withoutSecrets(session));
      batch.characters += session.messages.reduce((sum, { text }) => sum + text.length, 0);
    }
    tally.sessions += wanted.length;
    if (all)
      batch.stamps.push({
        source: source.name,
        stamp: wanted.length < all.length ? partly(source.stamp) : source.stamp,
      });
    else tally.unreadable++;
  }
  if (batch.stamps.length > 0) await flush();
  return tally;
}

export function isSelected({ project_path = "" }: Transcript, { within, except = [] }: Selection): boolean {
  const isIn = (folder: string): boolean => project_path === folder || project_path.startsWith(folder + sep);
  return (within === undefined || isIn(within)) && !except.some(isIn);
}

/** A file that cannot be read does not stop the others. */
export function readOrWarn({ name, read }: Source): Transcript[] | undefined {
  try {
    return read();
  } catch (error) {
    log.warn(`skipped ${name}: ${messageOf(error)}`);
    return undefined;
  }
}
