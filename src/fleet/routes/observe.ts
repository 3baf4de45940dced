import type { AuditEvent } from "#contracts/audit";
import { reportedEvent } from "#history/audit-summary";
import { cutToCharacters } from "#text/cut";
import { redactValue } from "#text/redact";
import type { ApiState } from "../api-state.ts";
import { outputRedactor } from "../containers/output-redactor.ts";
import { ApiError } from "../http/api-error.ts";
import type { Call } from "../http/call.ts";
import { MOST_EVENTS, readActivity } from "../pod/activity.ts";
import { agentAlerts, scheduleAlerts, serviceAlerts } from "../pod/alerts.ts";
import type { Named } from "../pod/roster.ts";
import { serviceStatuses } from "../pod/status.ts";
import { visibleInvocations } from "./schedule.ts";

const DEFAULT_PAGE = 100;
const LARGEST_PAGE = 1000;
const LINE_CHARACTERS = 2000;

export async function status({ caller }: Call, api: ApiState): Promise<object> {
  return { services: await serviceStatuses(api, (workload) => caller.covers(workload, "services")) };
}

export async function logs(call: Call, { containers }: ApiState): Promise<object> {
  const service = call.text("service");
  const count = call.count("lines", DEFAULT_PAGE, LARGEST_PAGE);
  const lines: string[] = [];
  for (const container of call.workloads(service, [...(await containers.list()).values()], "services")) {
    const redact = await outputRedactor(containers, container);
    for (const { stream, text } of (await containers.logs(container, count)).slice(-count))
      lines.push(`${container.name}[${stream}] ${cutToCharacters(redact(text), LINE_CHARACTERS)}`);
  }
  return { service, lines };
}

export async function metrics(call: Call, { roster, settings }: ApiState): Promise<object> {
  const { name } = call.agent(call.text("claw_id"), roster.proxied, "claw_ids");
  const limit = call.count("limit", DEFAULT_PAGE, LARGEST_PAGE);
  const latest: AuditEvent[] = [];
  const { summary, isCutShort } = await readActivity(settings.historyRoot, name, call.since(), (event) => {
    if (latest.push(event) > limit) latest.shift();
  });
  if (isCutShort) throw new ApiError(400, `"${name}" has over ${MOST_EVENTS} events in that time: shorten since`);
  return {
    claw_id: name,
    summary: summary.result(),
    events_omitted: summary.events - latest.length,
    events: redactValue(latest.map(reportedEvent)),
  };
}

export async function alerts(call: Call, api: ApiState): Promise<object> {
  const { roster, settings } = api;
  const since = call.since();
  const isVisible = (workload: Named): boolean => call.caller.covers(workload, "services", "claw_ids");
  const found = (await serviceStatuses(api, isVisible)).flatMap(serviceAlerts);
  for (const { name } of roster.proxied.filter(isVisible)) found.push(...(await agentAlerts(name, since, settings)));
  return { pod: roster.pod, alerts: [...found, ...visibleInvocations(call, api).flatMap(scheduleAlerts)] };
}
