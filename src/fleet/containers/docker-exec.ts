import { addAbortSignal } from "node:stream";
import { EngineError, type Execution, type Exit } from "./containers.ts";
import type { DockerApi } from "./docker-api.ts";
import { framesOf } from "./docker-frames.ts";

const KEPT_CHARACTERS = 4096;
const POLL_MS = 50;

export async function dockerExec(api: DockerApi, containerId: string, execution: Execution): Promise<Exit> {
  const { command, environment, input, timeoutMs } = execution;
  const { Id: id } = await api.json<{ Id: string }>("POST", `/containers/${containerId}/exec`, {
    Cmd: command,
    Env: environment,
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
  });
  const deadline = AbortSignal.timeout(timeoutMs);
  try {
    const lastOutput = await converse(api, id, input, deadline);
    return { status: await exitStatus(api, id, deadline), lastOutput };
  } catch (error) {
    // Docker has no call that ends an exec, so all we can do is stop waiting.
    throw deadline.aborted ? new EngineError(`the command did not end within ${timeoutMs / 1000}s`) : error;
  }
}

async function converse(api: DockerApi, id: string, input: string, deadline: AbortSignal): Promise<string> {
  const stream = addAbortSignal(deadline, await api.attach(`/exec/${id}/start`, { Detach: false }, deadline));
  stream.end(input);
  let lastOutput = "";
  for await (const { text } of framesOf(stream)) lastOutput = (lastOutput + text).slice(-KEPT_CHARACTERS);
  return lastOutput;
}

/** A process can outlive its output. */
async function exitStatus(api: DockerApi, id: string, deadline: AbortSignal): Promise<number> {
  for (;;) {
    const { Running, ExitCode } = await api.json<{ Running: boolean; ExitCode?: number }>("GET", `/exec/${id}/json`);
    if (!Running && typeof ExitCode === "number") return ExitCode;
    deadline.throwIfAborted();
    await Bun.sleep(POLL_MS);
  }
}
