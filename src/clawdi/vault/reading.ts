import Type, { type Static } from "typebox";
import { Fields, Limit, Text } from "#contracts/clawdi";
import { type Context, operation } from "../operation.ts";
import { findAgent } from "../projects/agents.ts";
import { chosenProject, findProject, type Project, visibleProjects } from "../projects/projects.ts";
import { Refusal } from "../refusal.ts";
import { now, type Store } from "../store/store.ts";
import { exactReference, formatKey, type Key, parseReference } from "./reference.ts";
import { type SealedItem, unseal } from "./sealing.ts";

/** Where relative references are looked for. */
const Lookup = Fields({
  project: Type.Optional(Text(200)),
  agent: Type.Optional(Text(300)),
  allow_conflicts: Type.Optional(Type.Boolean()),
});
export type Lookup = Static<typeof Lookup>;

const References = Fields({ references: Type.Array(Text(1000), { maxItems: 10_000 }), ...Lookup.properties });

export interface Attachment {
  project: Project;
  vault: { id: string; name: string; slug: string };
  keys: { section: string; field: string; reference: string }[];
}

export const listVaults = operation({
  name: "vault.list",
  scopes: ["vault:read"],
  input: Fields({
    ...Lookup.properties,
    narrowed: Type.Optional(Type.Boolean({ description: "Even if no project is named." })),
  }),
  run({ narrowed, ...lookup }, context): Attachment[] {
    const byName = (one: Project, other: Project): number => one.name.localeCompare(other.name);
    const isNarrowed = narrowed || lookup.project || lookup.agent;
    const projects = isNarrowed ? projectsToSearch(context, lookup) : visibleProjects(context).sort(byName);
    return projects.flatMap((project) => attachmentsOf(context.store, project));
  },
});

/** Says where each value would come from, and opens none. */
export const locateSecrets = operation({
  name: "vault.locate",
  scopes: ["vault:read"],
  input: References,
  run: ({ references, ...lookup }, context) =>
    references.map((text) => {
      const { reference, project } = locate(context, text, lookup);
      return { reference, project: project.slug };
    }),
});

/** All or none. No value leaves before its reading is on record. */
export const resolveSecrets = operation({
  name: "vault.resolve",
  scopes: ["vault:resolve"],
  input: References,
  run: ({ references, ...lookup }, context) =>
    context.store.write(() =>
      references.map((text) => {
        const { reference, project, item } = locate(context, text, lookup);
        context.store.insert("vault_reads", { at: now(), caller: context.caller.name, reference });
        return { reference, project: project.slug, value: unseal(item) };
      }),
    ),
});

export const listVaultReads = operation({
  name: "vault.log",
  scopes: ["vault:write"],
  input: Fields({ limit: Limit(1_000_000, 100) }),
  run: ({ limit = 100 }, { store }) =>
    store.all<{ at: string; caller: string; reference: string }>(
      "SELECT * FROM vault_reads ORDER BY rowid DESC LIMIT ?",
      limit,
    ),
});

function locate(
  context: Context,
  text: string,
  lookup: Lookup,
): { reference: string; project: Project; item: SealedItem } {
  const { project: named, ...key } = parseReference(text);
  const projects = named
    ? visibleProjects(context).filter(({ id, slug }) => [id, slug].includes(named.toLowerCase()))
    : projectsToSearch(context, lookup);
  const [first, second] = projects.flatMap((project) => {
    const item = itemIn(context.store, project, key);
    return item ? [{ reference: exactReference(project.id, key), project, item }] : [];
  });
  if (!first) {
    const where = named ?? projects.map(({ slug }) => slug).join(" or ");
    const hint = `no ${formatKey(key)} is attached to ${where}; \`clawdi vault list\` shows what is where`;
    throw new Refusal("not_found", "Vault reference not found", hint);
  }
  if (!second || !lookup.agent || lookup.allow_conflicts) return first;
  throw new Refusal(
    "vault_conflicts_blocked",
    `vault_conflicts_blocked: ${formatKey(key)} is in both ${first.project.slug} and ${second.project.slug}`,
    "name one with --project, or take the first with --allow-conflicts",
  );
}

/**
 * For an agent, its own project and then those linked to it, in the order of their linking. With nothing named, the
 * personal project follows the current one, which changes whenever another agent is active.
 */
function projectsToSearch(context: Context, { project, agent }: Lookup): Project[] {
  if (!agent) {
    const chosen = chosenProject(context, project);
    const personal = visibleProjects(context).filter(({ id, kind }) => kind === "personal" && id !== chosen.id);
    return project ? [chosen] : [chosen, ...personal];
  }
  if (project) throw new Refusal("invalid", "both a project and an agent are given", "give only one");
  const { id, project_id } = findAgent(context.store, agent);
  const sql = "SELECT project_id AS id FROM project_links WHERE agent_id = ? AND project_id != ? ORDER BY rowid";
  const visible = new Map(visibleProjects(context).map((one) => [one.id, one]));
  const linked = context.store.all<{ id: string }>(sql, id, project_id).flatMap((link) => visible.get(link.id) ?? []);
  return [findProject(context, project_id), ...linked];
}

function itemIn(store: Store, project: Project, { vault, section, field }: Key): SealedItem | undefined {
  return store.one(
    `SELECT slug AS vault, section, field, sealed FROM attachments JOIN vault_items USING (vault_id)
     JOIN vaults ON id = vault_id WHERE project_id = ? AND slug = ? AND section = ? AND field = ?`,
    project.id,
    vault,
    section,
    field,
  );
}

function attachmentsOf(store: Store, project: Project): Attachment[] {
  const vaults = store.all<Attachment["vault"]>(
    "SELECT id, slug AS name, slug FROM attachments JOIN vaults ON id = vault_id WHERE project_id = ? ORDER BY slug",
    project.id,
  );
  return vaults.map((vault) => {
    const sql = "SELECT section, field FROM vault_items WHERE vault_id = ? ORDER BY section, field";
    const keys = store
      .all<Omit<Key, "vault">>(sql, vault.id)
      .map((key) => ({ ...key, reference: exactReference(project.id, { vault: vault.slug, ...key }) }));
    return { project, vault, keys };
  });
}
