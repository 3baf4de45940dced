import { join } from "node:path";
import { FILES_STAY_FRESH_MS, GENERATION_FILE } from "#contracts/agent-files";
import { VERSION } from "#contracts/version";
import { readText } from "#files/read";
import { BatchedOutput } from "#serving/batched-output";
import { isHealthy } from "#serving/healthcheck";
import { stopOnSignal } from "#serving/listen";
import { messageOf } from "#text/errors";
import { startAdmin } from "./admin/admin.ts";
import { askAdmin } from "./admin/ask-admin.ts";
import { startEgress } from "./egress/start-egress.ts";
import { relayCalls } from "./memory/relay.ts";
import { readSettings } from "./settings.ts";
import { startProxy } from "./start-proxy.ts";
import { startTracing } from "./telemetry/tracing.ts";

const GENERATION_WAIT_MS = 10_000;

const USAGE = `cllama ${VERSION}: the proxy between agents and model providers. It is set up by environment variables.

  cllama                          serve
  cllama -healthcheck             exit 0 if the proxy on LISTEN_ADDR answers
  cllama -await-generation TEXT   exit 0 once the proxy serves the agent files marked TEXT
  cllama -relay                   pass on the calls of \`claw memory\`, read from standard input
  cllama -admin PATH              call the admin port; what is on standard input is posted
  cllama -version`;

export async function main([flag, value = ""]: string[]): Promise<void> {
  try {
    switch (flag?.replace(/^--?/, "")) {
      case undefined:
        return await serve();
      case "healthcheck":
        return exit(await isHealthy(readSettings(process.env).listen, "/health"));
      case "await-generation":
        return exit(await awaitGeneration(value));
      case "relay":
        await relayCalls();
        return exit(true);
      case "admin":
        return console.log(JSON.stringify(await askAdmin(readSettings(process.env), value, await Bun.stdin.text())));
      case "version":
        return console.log(VERSION);
      case "help":
      case "h":
        return console.log(USAGE);
      default:
        throw new Error(`unknown argument "${flag}"\n\n${USAGE}`);
    }
  } catch (error) {
    console.error(`cllama: ${messageOf(error)}`);
    exit(false);
  }
}

async function serve(): Promise<void> {
  const stdout = new BatchedOutput();
  const proxy = startProxy(process.env, (line) => stdout.write(line), await startTracing(process.env));
  const { relayAddress } = proxy.state.settings;
  const egress = relayAddress ? await startEgress(relayAddress, proxy.state) : undefined;
  const admin = startAdmin(proxy.state);
  console.error(admin ? `admin API at ${admin.url.origin}` : "admin API off: CLLAMA_UI_TOKEN is not set");
  console.error(`cllama ${VERSION} listening on ${proxy.url}`);
  stopOnSignal(async () => {
    egress?.stop();
    await admin?.stop(true);
    await proxy.stop();
    await stdout.flush();
  });
}

/** `claw up` writes the mark last. Once it shows through the mount, whatever the proxy had cached is soon stale. */
async function awaitGeneration(mark: string): Promise<boolean> {
  const path = join(readSettings(process.env).contextRoot, GENERATION_FILE);
  for (const deadline = performance.now() + GENERATION_WAIT_MS; readText(path)?.trim() !== mark; await Bun.sleep(20)) {
    if (performance.now() > deadline) return false;
  }
  await Bun.sleep(FILES_STAY_FRESH_MS);
  return true;
}

function exit(isSuccess: boolean): never {
  process.exit(isSuccess ? 0 : 1);
}
