import { readdirSync } from "node:fs";
import { AGENT_ID, FILES_STAY_FRESH_MS } from "#contracts/agent-files";
import { bearerOf, isSameSecret } from "#serving/bearer";
import { messageOf } from "#text/errors";
import { DO_NOT_RETRY, ProxyError } from "../proxy-error.ts";
import type { Settings } from "../settings.ts";
import { Agent } from "./agent.ts";
import { type AgentTexts, parseAgentConfig, readAgentTexts } from "./agent-config.ts";

interface Known {
  agent?: Agent;
  texts?: AgentTexts;
  /** Why the agent is refused at present. */
  fault?: "missing" | "malformed";
  readAt: number;
}

/** Finds agents by id or by token, keeping their files at most half a second stale. */
export class Agents {
  private readonly settings: Settings;
  private readonly print: (line: string) => void;
  private readonly known = new Map<string, Known>();

  constructor(settings: Settings, print: (line: string) => void) {
    this.settings = settings;
    this.print = print;
  }

  authenticate(headers: Headers): Agent {
    const token = tokenOf(headers) ?? "";
    const colon = token.indexOf(":");
    const id = token.slice(0, colon);
    if (colon < 1 || colon === token.length - 1 || !AGENT_ID.test(id)) {
      throw new ProxyError(401, "invalid_token", "invalid bearer token: send the agent's own, as <agent id>:<secret>");
    }
    const agent = this.find(id);
    if (!agent) {
      const cause =
        this.known.get(id)?.fault === "malformed" ? "its files are malformed; see the proxy's log" : "no such agent";
      throw forbidden("unknown_agent", `agent context not found: ${cause}`);
    }
    if (!isSameSecret(token.slice(colon + 1), agent.config.secret))
      throw forbidden("wrong_secret", "invalid agent secret");
    return agent;
  }

  /** Undefined if there is no such agent, or its files are malformed. */
  find(id: string): Agent | undefined {
    if (!AGENT_ID.test(id)) return undefined;
    const known = this.known.get(id) ?? { readAt: Number.NEGATIVE_INFINITY };
    const now = performance.now();
    if (now - known.readAt >= FILES_STAY_FRESH_MS) {
      known.readAt = now;
      this.refresh(id, known);
      // Ids that never existed are not remembered, or guessing them would fill our memory.
      if (known.agent || known.fault === "malformed") this.known.set(id, known);
    }
    return known.fault ? undefined : known.agent;
  }

  /** The same, from the files as they are this moment. */
  reread(id: string): Agent | undefined {
    const known = this.known.get(id);
    if (known) this.refresh(id, known);
    return this.find(id);
  }

  /** Every agent that has files. */
  all(): Agent[] {
    return readdirSync(this.settings.contextRoot)
      .sort()
      .flatMap((id) => this.find(id) ?? []);
  }

  flush(): void {
    for (const { agent } of this.known.values()) {
      agent?.audit.flush();
      agent?.costs.flush();
    }
  }

  private refresh(id: string, known: Known): void {
    try {
      const texts = readAgentTexts(id, this.settings);
      if (texts && known.texts && Bun.deepEquals(texts, known.texts)) return;
      known.texts = texts;
      // On a file system that ignores case, `Bot` would be `bot` with a fresh budget.
      if (!texts || (!known.agent && !readdirSync(this.settings.contextRoot).includes(id))) {
        known.fault = "missing";
        return;
      }
      const config = parseAgentConfig(id, texts, this.settings);
      known.agent ??= new Agent(id, config, this.settings, this.print);
      known.agent.config = config;
      known.fault = undefined;
    } catch (error) {
      known.fault = "malformed";
      known.texts = undefined;
      console.error(`refusing ${id}: ${messageOf(error)}`);
    }
  }
}

export function tokenOf(headers: Headers): string | undefined {
  return headers.has("authorization") ? bearerOf(headers) : (headers.get("x-api-key") ?? undefined);
}

function forbidden(code: string, message: string): ProxyError {
  return new ProxyError(403, code, message, { headers: DO_NOT_RETRY });
}
