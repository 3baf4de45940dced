// Deals tasks out in turn. A worker keeps the one that it was dealt.
import { hash, timingSafeEqual } from "node:crypto";

const TASKS = [
  "Explain one HTTP status code that you have not explained before, in two sentences.",
  "Explain one Unix signal that you have not explained before, in two sentences.",
  "Explain one Git command that you have not explained before, in two sentences.",
];

const token = process.env.DISPATCHER_TOKEN;
if (!token) throw new Error("DISPATCHER_TOKEN is not set");

const workers: string[] = [];

Bun.serve({
  port: 8000,
  routes: {
    "/assignments/:worker": (request) => {
      if (!isAuthorised(request)) return new Response("Send the bearer token.", { status: 401 });
      return new Response(assignmentOf(request.params.worker));
    },
  },
});

function assignmentOf(worker: string): string {
  if (!workers.includes(worker)) workers.push(worker);
  return `Task for ${worker}: ${TASKS[workers.indexOf(worker) % TASKS.length]}`;
}

function isAuthorised({ headers }: Request): boolean {
  const digest = (text: string): Buffer => hash("sha256", text, "buffer");
  return timingSafeEqual(digest(headers.get("authorization") ?? ""), digest(`Bearer ${token}`));
}
