/**
 * A feed, a memory service or a webhook on loopback. `routes` maps paths to text, an object for JSON, a Response, or a
 * function from the request to one of those. It can be changed while the service runs.
 */
export function fakeService(routes) {
  const requests = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(http) {
      const { pathname: path, searchParams } = new URL(http.url);
      const raw = await http.text();
      const query = Object.fromEntries(searchParams);
      const request = { path, query, raw, body: raw ? JSON.parse(raw) : undefined, headers: http.headers.toJSON() };
      requests.push(request);
      const route = routes[path] ?? new Response("no such route", { status: 404 });
      const reply = typeof route === "function" ? await route(request) : route;
      if (reply instanceof Response) return reply;
      return typeof reply === "string" ? new Response(reply) : Response.json(reply);
    },
  });
  return {
    url: server.url.origin,
    routes,
    requests,
    to: (path) => requests.filter((request) => request.path === path),
    [Symbol.asyncDispose]: () => server.stop(true),
  };
}

export const failing = (status) => () => new Response("sorry", { status });

/** An entry of feeds.json. By default its copy is never fresh, so that each turn sees the service's latest. */
export const feedOf = (service, name, fields) => ({
  name,
  source: "market",
  url: `${service.url}/${name}`,
  ttl: 1e-6,
  ...fields,
});

export const memoryOf = (service, fields) => ({
  version: 1,
  service: "notes",
  base_url: service.url,
  recall: { path: "/recall", timeout_ms: 5000 },
  retain: { path: "/retain" },
  forget: { path: "/forget" },
  auth: { type: "bearer", token: "memory-token" },
  ...fields,
});
