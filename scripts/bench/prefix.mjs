// How much of each request to a provider repeats the one before it, for real runners with and without the proxy.
// Build cllama first, then: bun scripts/bench/prefix.mjs
import { holdConversation } from "../../test/support/real-runners/conversation.ts";
import { prefixLosses } from "../../test/support/real-runners/prefix.ts";
import { REAL_RUNNERS } from "../../test/support/real-runners/runners.ts";

const rows = [];
for (const runner of REAL_RUNNERS) {
  for (const isProxied of [false, true]) {
    const { runs, requests } = await holdConversation(runner, { isProxied });
    const failure = runs.find(({ status }) => status !== 0);
    if (failure) throw new Error(`${runner.name} failed: ${failure.stdout}${failure.stderr}`);
    const losses = prefixLosses(requests);
    const total = (field) => losses.reduce((sum, loss) => sum + loss[field], 0);
    rows.push({
      runner: runner.name,
      path: isProxied ? "proxy" : "direct",
      requests: requests.length,
      repeated: `${(100 - (100 * total("lostBytes")) / total("bytes")).toFixed(2)}%`,
      "bytes lost per request": Math.round(total("lostBytes") / losses.length),
    });
  }
}
console.table(rows);
