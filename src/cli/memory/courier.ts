import { UserError } from "#diagnostics/user-error";
import { deliver, type RelayOutcome, type RelayTarget } from "#proxy/memory/relay";
import { runningProxy } from "../pod/running-proxy.ts";
import type { MemoryService } from "./memory-service.ts";

/** Takes one call at a time to a memory service. */
export interface Courier extends Disposable {
  /** `body` is one line of JSON. */
  deliver(target: RelayTarget, body: Buffer): Promise<RelayOutcome>;
}

export async function courierFor({ isDirect, folder }: MemoryService): Promise<Courier> {
  if (isDirect) return { deliver, [Symbol.dispose]() {} };
  const proxy = await runningProxy(folder);
  if (proxy) return throughContainer(proxy);
  throw new UserError(
    "the pod's proxy is not running, and the memory service is reached through it",
    "run `claw up -d`, or give the service's address with --url",
  );
}

/** Tokens and turns go by standard input, so that no command line shows them. */
function throughContainer(id: string): Courier {
  const relay = Bun.spawn(["docker", "exec", "--interactive", id, "/cllama", "-relay"], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const replies = relay.stdout.pipeThrough(new TextDecoderStream()).getReader();
  return {
    async deliver(target, body) {
      await relay.stdin.write(`${JSON.stringify(target)}\n${body}\n`);
      await relay.stdin.flush();
      let line = "";
      while (!line.endsWith("\n")) {
        const { done, value } = await replies.read();
        if (done) return { error: "the proxy's container stopped relaying" };
        line += value;
      }
      return JSON.parse(line);
    },
    [Symbol.dispose]: () => void relay.stdin.end(),
  };
}
