import { cutToCharacters } from "#text/cut";
import { messageOf } from "#text/errors";
import { type CallOptions, Child, Unanswered } from "../stdio/child.ts";
import { type Connection, connect } from "../stdio/connect.ts";
import type { Call, Outcome } from "../stdio/json-rpc.ts";
import type { Settings } from "./settings.ts";

const STOP_GRACE_MS = 2000;
const MAX_LOGGED_CHARACTERS = 2000;

/** Keeps one server running: one that exits or hangs is started again, for ever. */
export class Supervisor {
  /** Differs for each server that was started. Absent while none is ready. */
  life: string | undefined;
  private readonly settings: Settings;
  private child: Child | undefined;
  /** Between one server and the next, it is why the last one ended. */
  private connection: Promise<Connection> | Error = new Unanswered("has not started");
  private isProbing = false;
  private isStopping = false;

  constructor(settings: Settings) {
    this.settings = settings;
  }

  async run(): Promise<void> {
    const { firstBackoffMs, longestBackoffMs } = this.settings;
    for (let backoffMs = firstBackoffMs; !this.isStopping; backoffMs = Math.min(backoffMs * 2, longestBackoffMs)) {
      const startedAt = performance.now();
      const ending = await this.runOnce();
      [this.life, this.connection] = [undefined, ending];
      if (this.isStopping) return;
      if (performance.now() - startedAt > longestBackoffMs) backoffMs = firstBackoffMs;
      console.error(`claw-mcp-stdio: ${ending.message}; starting it again in ${backoffMs} ms`);
      await Bun.sleep(backoffMs);
    }
  }

  /** Waits for a server that is starting, and rejects when there is none. */
  server(): Promise<Connection> {
    return this.connection instanceof Error ? Promise.reject(this.connection) : this.connection;
  }

  async request(call: Call, options: CallOptions): Promise<Outcome> {
    const server = await this.server();
    try {
      return await server.request(call, options);
    } catch (error) {
      // Callers often give up before our own deadline, so a call that was cancelled is as much a warning.
      if (!this.isProbing) void this.endIfHung(server);
      throw error;
    }
  }

  async stop(): Promise<void> {
    this.isStopping = true;
    await this.child?.close(STOP_GRACE_MS);
  }

  private async runOnce(): Promise<Error> {
    try {
      this.child = new Child({ ...this.settings, onNoise: logNoise });
      this.connection = connect(this.child);
      await this.connection;
      this.life = crypto.randomUUID();
      return await this.child.ended;
    } catch (error) {
      this.child?.end("did not start");
      return error instanceof Unanswered ? error : new Unanswered(`could not start: ${messageOf(error)}`);
    }
  }

  /** One slow call is no reason to drop the others. Any reply to a ping, even an error, shows that it still reads. */
  private async endIfHung(server: Connection): Promise<void> {
    const { child } = this;
    this.isProbing = true;
    const outcome = await server.request({ method: "ping" }).catch((error: unknown) => error);
    if (outcome instanceof Unanswered && outcome.isTimeout) child?.end("hung");
    this.isProbing = false;
  }
}

function logNoise(line: string): void {
  if (line.trim()) console.error(`server: ${cutToCharacters(line, MAX_LOGGED_CHARACTERS)}`);
}
