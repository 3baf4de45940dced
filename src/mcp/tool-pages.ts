const MAX_PAGES = 1000;

type PageAt<Tool> = (cursor: string | undefined) => Promise<{ tools: Tool[]; nextCursor?: string }>;

/** The tools on every page of a server's list. A cursor that comes round again ends it, where the SDK would fail. */
export async function toolsOnAllPages<Tool extends { name?: unknown }>(pageAt: PageAt<Tool>): Promise<Tool[]> {
  const byName = new Map<unknown, Tool>();
  const followed = new Set<string | undefined>();
  let cursor: string | undefined;
  while (!followed.has(cursor)) {
    if (followed.add(cursor).size > MAX_PAGES) throw new Error(`the MCP server has over ${MAX_PAGES} pages of tools`);
    const { tools, nextCursor } = await pageAt(cursor);
    for (const tool of tools) byName.set(tool.name, tool);
    cursor = nextCursor || undefined;
  }
  return [...byName.values()];
}
