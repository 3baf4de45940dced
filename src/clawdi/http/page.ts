const STYLE = `
  :root { color-scheme: light dark; font: 16px/1.55 system-ui, sans-serif }
  main { max-width: 46rem; margin: 3rem auto; padding: 0 1rem; overflow-wrap: anywhere }
  h1 { font-size: 1.5rem; line-height: 1.25 }
  h2, .aside, dt { font-size: .85rem; font-weight: 500; margin: 0; opacity: .75 }
  article { margin: 1rem 0; padding: .75rem 1rem; border: 1px solid #8884; border-radius: .5rem }
  article.user { background: #8881 }
  article p { margin: .25rem 0 0; white-space: pre-wrap }
  dd { margin: 0 0 1rem; font-size: 1.15rem }
  button { font: inherit; padding: .5rem 1rem; margin: 0 .5rem .5rem 0 }`;

/** Nothing loads but the page's own style and script, whatever text is on it. */
const POLICY = [
  "default-src 'none'",
  `style-src 'sha256-${Bun.SHA256.hash(STYLE, "base64")}'`,
  "script-src 'self'",
  "connect-src 'self'",
  "frame-ancestors 'none'",
].join("; ");

class Markup {
  constructor(readonly source: string) {}
}

/** A template in which every string is escaped. */
export function html(template: TemplateStringsArray, ...values: (string | Markup | Markup[])[]): Markup {
  const sourceOf = (value: string | Markup): string => (value instanceof Markup ? value.source : Bun.escapeHTML(value));
  return new Markup(String.raw({ raw: template }, ...values.map((value) => [value].flat().map(sourceOf).join("\n"))));
}

export function page({ title, body, status }: { title: string; body: Markup; status?: number }): Response {
  const { source } = html`<!doctype html>
    <html lang="en">
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta name="robots" content="noindex">
    <title>${title}</title>
    <style>${new Markup(STYLE)}</style>
    <main><h1>${title}</h1>${body}</main>`;
  const headers = { "content-type": "text/html; charset=utf-8", "content-security-policy": POLICY };
  return new Response(source, { status, headers });
}
