import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { log } from "#command-line/log";
import { generatedFile } from "#compose/generated";
import { AGENT_ID } from "#contracts/agent-files";
import { AUDIT_FILE } from "#contracts/audit";
import { POD_FOLDERS } from "#contracts/folders";
import { HISTORY_FILE } from "#contracts/history";
import { UserError } from "#diagnostics/user-error";
import { locatePod, whereThePodIs } from "../pod/locate.ts";

export interface Records {
  pod: string;
  /** Holds a folder for each agent. */
  root: string;
}

/** The records of a pod, or of the programs that `claw run` ran in a folder. */
export function locateRecords(fileFlag: string | undefined): Records {
  const { file, folder } = locatePod(fileFlag);
  const root = join(folder, POD_FOLDERS.history);
  if (existsSync(root)) return { root, pod: generatedFile.read(folder)?.pod || basename(folder) };
  const hint = existsSync(file)
    ? "records start with `claw up -d`"
    : `${whereThePodIs(folder)}; those of \`claw run\` are where it ran`;
  throw new UserError(`nothing has been recorded in ${folder}`, hint);
}

/** The folder of an agent that has records. A misspelt name must not look like a quiet agent. */
export function agentRecords(records: Records, id: string): string {
  if (hasRecords(records, id)) return join(records.root, id);
  const known = agentsWithRecords(records);
  throw new UserError(
    `there are no records of "${id}"`,
    known.length > 0 ? `there are records of ${known.join(", ")}` : "no agent has called a model yet",
  );
}

export function agentsWithRecords(records: Records): string[] {
  return readdirSync(records.root)
    .filter((name) => hasRecords(records, name))
    .sort();
}

function hasRecords({ root }: Records, id: string): boolean {
  const files = [AUDIT_FILE, HISTORY_FILE, `${HISTORY_FILE}.1`];
  return AGENT_ID.test(id) && files.some((file) => existsSync(join(root, id, file)));
}

export function warnOfDamage(file: string, offset: number): void {
  log.warn(`skipped a damaged line at byte ${offset} of ${file}`);
}
