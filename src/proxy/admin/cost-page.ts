import { formatUsd } from "#text/money";
import type { CostReport } from "./cost-report.ts";

const COLUMNS = ["Agent", "Model", "Calls", "Tokens in", "Tokens out", "USD"];

export function costPage({ agents, total_cost_usd }: CostReport): Response {
  const rows = Object.entries(agents).flatMap(([id, { models }]) =>
    models.map(({ provider, model, requests, input_tokens, output_tokens, cost_usd, pricing_status }) => {
      const cost = pricing_status === "unpriced" ? "no price" : formatUsd(cost_usd);
      return row("td", [id, `${provider}/${model}`, requests, input_tokens, output_tokens, cost]);
    }),
  );
  const page = `<!doctype html>
<html lang="en">
<title>cllama costs</title>
<h1>Costs: $${formatUsd(total_cost_usd)}</h1>
<table cellpadding="6">
${[row("th", COLUMNS), ...rows].join("\n")}
</table>
</html>
`;
  const headers = { "content-type": "text/html; charset=utf-8", "content-security-policy": "default-src 'none'" };
  return new Response(page, { headers });
}

/** An agent chooses the names of its models. */
function row(tag: string, cells: (string | number)[]): string {
  return `<tr>${cells.map((cell) => `<${tag}>${Bun.escapeHTML(cell)}</${tag}>`).join("")}</tr>`;
}
