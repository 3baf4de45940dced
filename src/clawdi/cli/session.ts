import { resolve } from "node:path";
import { jsonFlag, word } from "#command-line/arguments";
import { defineCommand, defineGroup } from "#command-line/command";
import { countFlag, listFlag, timeFlag } from "#command-line/flag-values";
import { printJson, printRows } from "#command-line/output";
import { printAll } from "#command-line/stream-output";
import { UserError } from "#diagnostics/user-error";
import { printable } from "#text/printable";
import { connect } from "../connect.ts";
import { addMemory } from "../memory/operations.ts";
import { proposeMemories } from "../sessions/extract.ts";
import { sessionMarkdown } from "../sessions/markdown.ts";
import { readSession, searchSessions, shareSession } from "../sessions/reading.ts";
import { withoutSecrets } from "../sessions/storing.ts";
import { localAgents } from "../sources/agent-homes.ts";
import { isSelected, localArchive, podArchives, push as pushArchive, readOrWarn } from "../sources/push.ts";
import { isoTime } from "../sources/source.ts";
import { limitFlag } from "./arguments.ts";

const agentFlag = { agent: { type: "string", description: "Only claude_code, codex, openclaw or hermes" } } as const;
const sinceFlag = { since: { type: "string", valueHint: "time", description: "Such as 48h or 2027-01-31" } } as const;
const folderFlags = {
  project: { type: "string", valueHint: "path", description: "Sessions in this folder (default: the current one)" },
  all: { type: "boolean", description: "Sessions in every folder, and in none" },
} as const;

export const push = defineCommand({
  description: "Import the sessions that are new or have changed",
  examples: ["clawdi push --all", "clawdi push --pod ~/pods/desk --dry-run"],
  args: {
    ...agentFlag,
    ...folderFlags,
    "exclude-project": { type: "string", valueHint: "path,...", description: "Leave out these folders" },
    pod: { type: "string", valueHint: "folder", description: "Import this pod's history instead" },
    modules: { type: "enum", options: ["sessions"], description: "What to import" },
    "dry-run": { type: "boolean", description: "Only count" },
  },
  async run({ args, rawArgs }) {
    const archives = args.pod ? podArchives(resolve(args.pod)) : localAgents(args.agent).map(localArchive);
    const except = listFlag("exclude-project", rawArgs).map((path) => resolve(path));
    const within = args.pod ? undefined : folderOf(args);
    const call = connect();
    for (const archive of archives) {
      const { agent, sessions, unchanged, unreadable } = await pushArchive(
        call,
        archive,
        { within, except },
        args["dry-run"],
      );
      console.log(`${agent}: ${args["dry-run"] ? "would import" : "imported"} ${sessions}, unchanged ${unchanged}`);
      if (unreadable > 0) process.exitCode = 1;
    }
    if (archives.length === 0) console.log("No agent's files were found.");
    else if (within) console.log(`Only sessions in ${within} were taken; add --all for the rest.`);
  },
});

const list = defineCommand({
  description: "List the sessions in this machine's files, imported or not",
  examples: ["clawdi session list --all --since 48h"],
  args: {
    ...agentFlag,
    "all-agents": { type: "boolean", description: "Every agent, which is the default" },
    ...folderFlags,
    ...sinceFlag,
    ...limitFlag,
    ...jsonFlag,
  },
  run({ args }) {
    const [within, since = ""] = [folderOf(args), sinceOf(args.since)];
    const rows = localAgents(args["all-agents"] ? undefined : args.agent).flatMap((agent) =>
      localArchive(agent).sources.flatMap((source) =>
        (readOrWarn(source) ?? [])
          .filter((session) => isSelected(session, { within }) && (session.ended_at ?? "") >= since)
          .map(withoutSecrets)
          .map(({ messages, line_ids, ...facts }) => ({ agent, ...facts, messages: messages.length })),
      ),
    );
    rows.sort((one, other) => (other.ended_at ?? "").localeCompare(one.ended_at ?? ""));
    const newest = rows.slice(0, countFlag("limit", args.limit, 1) ?? 100);
    printRows(newest, ["agent", "local_id", "ended_at", "messages", "summary"], args.json);
  },
});

const search = defineCommand({
  description: "Find imported sessions by their titles and messages",
  examples: ['clawdi session search "login redirect" --agent codex'],
  args: { query: word("Words; typos are tolerated"), ...agentFlag, ...sinceFlag, ...limitFlag, ...jsonFlag },
  async run({ args: { query, agent, since, limit, json } }) {
    const found = await connect()(searchSessions, {
      query,
      agent,
      since: sinceOf(since),
      limit: countFlag("limit", limit, 1),
    });
    if (found.length === 0 && !json) console.log(`No sessions matched "${query}".`);
    else printRows(found, ["id", "agent", "ended_at", "summary"], json);
  },
});

const read = defineCommand({
  description: "Print a session as Markdown",
  examples: ['clawdi session read "$ID" | less'],
  args: { id: word("Its id or its link"), ...jsonFlag },
  async run({ args }) {
    const whole = await connect()(readSession, { reference: args.id });
    const text = args.json ? `${JSON.stringify(whole, null, 2)}\n` : sessionMarkdown(whole);
    await printAll([text.replace(/[^\n\t]+/g, printable)]);
  },
});

const extract = defineCommand({
  description: "Have your default chat model store up to five memories from a session",
  examples: ['clawdi session extract "$ID"'],
  args: { id: word("Its id"), ...jsonFlag },
  async run({ args }) {
    const call = connect();
    const stored = [];
    for (const proposal of await proposeMemories(call, await call(readSession, { reference: args.id }))) {
      stored.push({ ...proposal, ...(await call(addMemory, proposal)) });
    }
    printRows(stored, ["id", "category", "content"], args.json);
  },
});

const share = defineCommand({
  description: "Let anyone with the link read a session",
  examples: ['clawdi session share "$ID"', 'clawdi session share "$ID" --revoke'],
  args: { id: word("Its id"), revoke: { type: "boolean", description: "Make it private again" }, ...jsonFlag },
  async run({ args: { id, revoke, json } }) {
    const link = await connect()(shareSession, { id, shared: !revoke });
    if (json) printJson(link);
    else console.log(revoke ? "The link no longer works." : link.url);
  },
});

export const session = defineGroup("Your agents' past conversations", { list, search, read, extract, share });

function folderOf({ all, project }: { all?: boolean; project?: string }): string | undefined {
  if (all && project) throw new UserError("both --all and --project are given", "give only one");
  return all ? undefined : resolve(project ?? ".");
}

function sinceOf(text: string | undefined): string | undefined {
  return isoTime(timeFlag("since", text?.replace(/^\d{4}-\d\d-\d\d$/, "$&T00:00:00Z")));
}
