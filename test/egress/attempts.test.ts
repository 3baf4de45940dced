import { expect, test } from "bun:test";
import { egressText } from "#cli/records/egress-report";
import { AuditWriter } from "#history/audit-writer";
import { Attempts } from "#proxy/egress/attempts";

/** The events that are written for `attempts`, before and after their repeats are folded. */
function recorded(attempts) {
  const events = [];
  const audit = new AuditWriter({ agentId: "bot", print: (line) => events.push(JSON.parse(line)) });
  const log = new Attempts();
  for (const attempt of attempts) log.note(audit, attempt);
  const atOnce = [...events];
  log.fold();
  return { atOnce, events };
}

const allowed = (host) => ({ decision: "allowed", host, port: 443 });
const denied = (host, port) => ({ decision: "denied", host, port, reason: "not_listed" });

test("an attempt is recorded at once, and its repeats as one more event", () => {
  const { atOnce, events } = recorded(Array(1000).fill(allowed("a.example.com")));

  expect(atOnce).toMatchObject([{ type: "egress", claw_id: "bot", host: "a.example.com", count: 1 }]);
  expect(events.map(({ count }) => count)).toEqual([1, 999]);
  expect(egressText(events)).toMatch(/bot +a\.example\.com:443 +allowed +- +1000 /);
});

test("a flood of made-up names is counted, fills no disk, and hides nothing that was allowed", () => {
  const flood = Array.from({ length: 50_000 }, (_, index) => denied(`n${index}.example.net`));

  const { events } = recorded([...flood, allowed("a.example.com")]);

  expect(events.length).toBeLessThan(210);
  expect(events.reduce((sum, { count }) => sum + count, 0)).toBe(50_001);
  expect(events).toContainEqual(expect.objectContaining(allowed("a.example.com")));
});

test("only plain host names that are still denied are offered for pasting", () => {
  const crafted = ['x.example.com"\n  - "*.evil.test', "*.example.com", "\u001b[2Jx.example.com", "provider"];
  const { events } = recorded([
    ...[denied("b.example.com"), denied("a.example.com", 8443), denied("since.example.com")],
    allowed("since.example.com"),
    ...crafted.map((name) => denied(name)),
  ]);

  const report = egressText(events);

  expect(Bun.YAML.parse(report.slice(report.indexOf("# Denied")))).toEqual({
    egress: ["a.example.com:8443", "b.example.com"],
  });
  expect(report).not.toContain("\u001b");
});
