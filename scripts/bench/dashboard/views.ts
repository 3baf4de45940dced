import type { Browser, Page } from "playwright-core";
import { formatTable } from "#text/table";
import { prose } from "../proxy/traffic.ts";
import { kilobytesOf, median, whenReady } from "../support/measure.ts";
import { binary, freePort } from "../support/places.ts";
import { SECRET, startPod } from "./pod.ts";

declare const document: { querySelector(selector: string): unknown };

const RUNS = 3;
const REST_MS = 10_000;
const CLIENTS = 32;

/** Each view, and what is on the page once it has something to read. */
const VIEWS = {
  "/fleet": ".cap",
  "/topology": ".node",
  "/agents/agent-0": "pre",
  "/agents/agent-0/context": ".part, .empty",
  "/turns": ".facts, .empty",
  "/costs": ".stats",
  "/schedule": "table",
  "/egress": "table, .empty",
  "/approvals": ".empty",
};
/** What has to read every record, and shows its progress until it has. */
const SCANS = {
  "/costs?range=30d": ".stats:not([aria-busy=true])",
  "/turns?q=nowhere-to-be-found": ".empty",
  "/egress?decision=denied": ".empty",
};

export async function compareViews(
  browser: Browser,
  servicesUrl: string,
  agents: number,
  turns: number,
): Promise<void> {
  const empty = await timeViews(browser, servicesUrl, 1, 0);
  const full = await timeViews(browser, servicesUrl, agents, turns);
  const rows = [...empty].map(([view, baseline]) => {
    const time = full.get(view) ?? Number.NaN;
    return [view, baseline.toFixed(0), time.toFixed(0), (time / baseline).toFixed(2)];
  });
  console.log(formatTable(["VIEW", "EMPTY_MS", "FULL_MS", "RATIO"], rows));
}

async function timeViews(
  browser: Browser,
  servicesUrl: string,
  agents: number,
  turns: number,
): Promise<Map<string, number>> {
  await using pod = await startPod(agents);
  const address = `127.0.0.1:${freePort()}`;
  const env = {
    ...pod.folders,
    ...pod.adminEnvironment,
    LISTEN_ADDR: address,
    OPENAI_API_KEY: "sk-stand-in",
    OPENAI_BASE_URL: `${servicesUrl}/v1`,
  };
  await using _proxy = Bun.spawn([binary("cllama")], { env, stdout: "ignore", stderr: "ignore" });
  await whenReady(() => fetch(`http://${address}/health`));
  await takeTurns(`http://${address}`, agents, turns);
  const idle = residentOf(pod.api.pid);

  await using page = await browser.newPage();
  await page.goto(pod.link());
  await page.waitForSelector(".cap");
  const times = new Map<string, number>();
  for (const [view, mark] of Object.entries(VIEWS)) {
    const runs: number[] = [];
    while (runs.length < RUNS) runs.push(await timeToReady(page, pod.url + view, mark));
    times.set(view, median(runs));
  }
  for (const [view, mark] of Object.entries(SCANS)) times.set(view, await timeToReady(page, pod.url + view, mark));
  const busy = residentOf(pod.api.pid);
  await page.goto("about:blank");
  if (turns > 0) await Bun.sleep(REST_MS);
  console.log(
    `claw-api with ${turns} turns: ${idle} before the first visit, ${busy} after the last, ${residentOf(pod.api.pid)} at rest`,
  );
  return times;
}

/** From the start of a whole page load, by the page's own clock. */
async function timeToReady(page: Page, url: string, mark: string): Promise<number> {
  await page.goto(url, { waitUntil: "commit" });
  const ready = await page.waitForFunction((selector) => document.querySelector(selector) && performance.now(), mark);
  return Number(await ready.jsonValue());
}

async function takeTurns(url: string, agents: number, turns: number): Promise<void> {
  const text = prose(1000);
  let taken = 0;
  const converse = async (): Promise<void> => {
    for (let turn = taken++; turn < turns; turn = taken++) {
      const headers = { authorization: `Bearer agent-${turn % agents}:${SECRET}` };
      const body = JSON.stringify({ model: "openai/gpt-4o", messages: [{ role: "user", content: `${turn} ${text}` }] });
      const response = await fetch(`${url}/v1/chat/completions`, { method: "POST", headers, body });
      const answer = await response.text();
      if (!response.ok) throw new Error(answer);
    }
  };
  await Promise.all(Array.from({ length: CLIENTS }, converse));
}

function residentOf(pid: number): string {
  return `${Math.round(kilobytesOf(pid, "VmRSS") / 1000)} MB`;
}
