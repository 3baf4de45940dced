import type { Failure } from "../dialects/dialect.ts";
import { ProxyError } from "../proxy-error.ts";
import type { HeaderMap } from "./headers.ts";

/** This model could not answer, and another might. Its code is the reason that the audit gives for a failover. */
export class Unavailable extends ProxyError {}

/** A provider's own error response, with any key removed. The agent gets it as it came, if it gets to the agent. */
export class ProviderRefusal extends Unavailable {
  readonly body: string;
  readonly headers: HeaderMap;

  constructor(status: number, message: string, body: string, headers: HeaderMap) {
    super(status, `http_${status}`, message);
    this.body = body;
    this.headers = headers;
  }
}

/** A failure that the provider told of behind status 200. */
export function reportedFailure({ type, message }: Failure, reason: string): Unavailable {
  return new Unavailable(502, reason, message, { type });
}

export function hangUp(): ProxyError {
  return new ProxyError(499, "client_closed", "the client hung up before the answer was complete");
}
