// A memory service is on a closed network with no published port, so `claw memory` reaches it from the proxy's
// container: it runs `cllama -relay` there and speaks to it in lines. Each call is two, and is answered with one.
import { type JsonObject, parseObject } from "#json/values";
import { messageOf } from "#text/errors";
import { callService } from "../upstream/call-service.ts";

const TIMEOUT_MS = 10_000;
const MAX_REPLY_BYTES = 16 * 1024;

/** The first line of a call. The second is its JSON body. */
export interface RelayTarget {
  url: string;
  token?: string;
}

export interface RelayOutcome {
  error?: string;
  /** The service's, if it is a JSON object. */
  reply?: JsonObject;
}

export async function relayCalls(): Promise<void> {
  let target: RelayTarget | undefined;
  for await (const line of console) {
    if (line === "") continue;
    if (target) console.log(JSON.stringify(await deliver(target, Buffer.from(line))));
    target = target ? undefined : JSON.parse(line);
  }
}

export function deliver({ url, token }: RelayTarget, body: Buffer): Promise<RelayOutcome> {
  return callService({ url, token, body, timeoutMs: TIMEOUT_MS, maxBytes: MAX_REPLY_BYTES }).then(
    ({ bytes }) => ({ reply: parseObject(bytes.toString()) }),
    (error) => ({ error: messageOf(error) }),
  );
}
