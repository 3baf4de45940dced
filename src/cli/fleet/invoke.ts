import { log } from "#command-line/log";
import { type Container, isRunning, podContainers } from "#compose/engine/containers";
import { tryDocker } from "#compose/engine/docker";
import { overridesOf } from "#compose/quarantine";
import { inSession, WAKE_LABEL, Wake } from "#contracts/wake";
import { UserError } from "#diagnostics/user-error";
import { DRIVERS } from "#drivers/drivers";
import { checked } from "#json/checked";
import { suggest } from "#text/nearest";
import { printableLines } from "#text/printable";
import { currentPod } from "../pod/locate.ts";

const SESSION_NAME = /^\w[\w.-]{0,63}$/;
const MOST_OUTPUT_BYTES = 16 * 1024 * 1024;

export interface InvokeOptions {
  file?: string;
  agent: string;
  words: string[];
  session: string;
}

/** `claw invoke` */
export async function invokeAgent({ file, agent, words, session }: InvokeOptions): Promise<void> {
  if (!SESSION_NAME.test(session)) throw new UserError(`"${session}" is no session name`, "use letters, digits and -");
  const container = await runningAgent(agent, file);
  const output = await runTurn(container, wakeOf(container), session, await messageFrom(words));
  const answer = DRIVERS.get(container.labels["claw.type"] ?? "")?.answerIn?.(output) ?? output;
  console.log(printableLines(answer).trimEnd());
}

async function runTurn({ id, service }: Container, wake: Wake, session: string, input: string): Promise<string> {
  const { command, environment } = inSession(wake, session);
  const exec = ["exec", "--interactive", ...environment.map((variable) => `--env=${variable}`), id, ...command];
  const signal = AbortSignal.timeout(wake.timeout_seconds * 1000);
  const { ok, stdout, stderr } = await tryDocker(exec, { input, signal, maxBuffer: MOST_OUTPUT_BYTES });
  if (ok) return stdout;

  const hint = `\`claw audit --claw ${service}\` and \`claw logs ${service}\` may say more`;
  if (signal.aborted) throw new UserError(`${service} did not answer within ${wake.timeout_seconds}s`, hint);
  if (Buffer.byteLength(stdout + stderr) >= MOST_OUTPUT_BYTES)
    throw new UserError(`${service} printed more than ${MOST_OUTPUT_BYTES} bytes`, hint);
  throw new UserError(`the turn failed:\n${printableLines(stderr || stdout).trim()}`, hint);
}

async function runningAgent(name: string, file: string | undefined): Promise<Container> {
  const { folder, project } = currentPod(file);
  if (overridesOf(folder).isQuarantined(name))
    throw new UserError(`${name} is quarantined`, `run \`claw release ${name}\`, then \`claw up -d\``);
  const agents = (await podContainers(folder, project)).filter(({ labels }) => labels["claw.type"]);
  const [agent, another] = agents.filter(({ service, labels }) => service === name || labels["claw.service"] === name);
  if (agent && another) throw new UserError(`${name} has replicas`, `name one, such as ${agent.service}`);
  if (agent && isRunning(agent)) return agent;
  if (agent || agents.length === 0) throw new UserError(`${name} is not running`, "run `claw up -d`");
  const names = agents.map(({ service }) => service);
  throw new UserError(`the pod has no agent "${name}"`, suggest(name, names));
}

function wakeOf({ service, labels }: Container): Wake {
  const label = labels[WAKE_LABEL];
  if (label) return checked(Wake, JSON.parse(label), `the label ${WAKE_LABEL} of ${service}`);
  throw new UserError(
    `${service} has no command with which to be woken`,
    'a generic agent needs `CONFIGURE generic config set wake.command ["program", "argument"]` in its Clawfile',
  );
}

async function messageFrom(words: string[]): Promise<string> {
  if (words.length === 0 && process.stdin.isTTY) log.info("Type the message, then Enter and Ctrl-D.");
  const message = words.length > 0 ? words.join(" ") : await Bun.stdin.text();
  if (message.trim()) return message;
  throw new UserError("the message is empty", "give it after the agent's name, or on standard input");
}
