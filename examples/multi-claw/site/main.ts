// Shows the handbook to people. An agent wrote it, so a page is served as plain text and a link is never followed.
import { constants } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";

const HANDBOOK = "/handbook";
const PAGE_NAME = /^[\w-]+\.md$/;

// claw tells every service of a pod the agents' handles.
const librarian = process.env.CLAW_HANDLE_LIBRARIAN_SLACK_USERNAME;

Bun.serve({
  port: 8000,
  routes: {
    "/": contents,
    "/:name": ({ params }) => page(params.name),
  },
});

async function contents(): Promise<Response> {
  const links = (await pageNames()).map((name) => `<li><a href="${name}">${name}</a></li>`);
  const html = `<h1>Handbook</h1><ul>${links.join("")}</ul><p>Or ask @${Bun.escapeHTML(librarian ?? "")} on Slack.</p>`;
  return new Response(html, { headers: { "content-type": "text/html; charset=utf-8" } });
}

async function page(name: string): Promise<Response> {
  if (!(await pageNames()).includes(name)) return new Response("There is no such page.", { status: 404 });
  const text = await readFile(join(HANDBOOK, name), { flag: constants.O_RDONLY | constants.O_NOFOLLOW });
  return new Response(text, {
    headers: { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" },
  });
}

async function pageNames(): Promise<string[]> {
  const entries = await readdir(HANDBOOK, { withFileTypes: true });
  const pages = entries.filter((entry) => entry.isFile() && PAGE_NAME.test(entry.name));
  return pages.map(({ name }) => name).sort();
}
