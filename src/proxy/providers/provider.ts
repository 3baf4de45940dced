import type { ProviderEntry, ProviderKey } from "#contracts/providers";

/** How long a key that was refused rests before it is tried again, when no other is left. */
const DEAD_KEY_REST_MS = 60_000;

export type KeyFault = { state: "dead"; status: number } | { state: "cooldown"; status: number; seconds: number };

/** One model provider and its pool of keys. */
export class Provider {
  readonly name: string;
  /** As stored in providers.json. */
  readonly entry: ProviderEntry & { keys: ProviderKey[] };
  readonly url: URL;
  readonly auth: "bearer" | "x-api-key" | "none";
  readonly apiFormat: "openai" | "anthropic";

  constructor(name: string, entry: ProviderEntry) {
    const url = URL.parse(entry.base_url ?? "");
    if (url?.protocol !== "http:" && url?.protocol !== "https:") {
      throw new Error(`provider "${name}" needs a base URL that starts with http:// or https://`);
    }
    this.name = name;
    this.entry = { ...entry, keys: entry.keys ?? [] };
    this.url = url;
    this.auth = entry.auth || "bearer";
    this.apiFormat = entry.api_format || "openai";
  }

  get isConfigured(): boolean {
    return this.auth === "none" || this.entry.keys.length > 0;
  }

  /**
   * The active key if it is ready, else the first that is. Failing those, a dead key that has rested: credit gets
   * topped up, and nobody should have to revive a pod's only key by hand.
   */
  pickKey(tried: readonly ProviderKey[]): ProviderKey | undefined {
    const { keys, active_key_id } = this.entry;
    const ready = keys.filter((key) => isReady(key) && !tried.includes(key));
    return (
      ready.find((key) => key.id === active_key_id) ??
      ready[0] ??
      keys.find((key) => key.state === "dead" && !tried.includes(key) && hasRested(key))
    );
  }

  /** Seconds until a key that is cooling down is ready; undefined if none is. */
  secondsUntilReady(): number | undefined {
    const waits = this.entry.keys.filter((key) => key.state === "cooldown").map(cooldownLeftMs);
    return waits.length > 0 ? Math.max(1, Math.ceil(Math.min(...waits) / 1000)) : undefined;
  }

  noteFault(key: ProviderKey, fault: KeyFault): void {
    const now = Date.now();
    key.state = fault.state;
    key.cooldown_until = fault.state === "cooldown" ? new Date(now + fault.seconds * 1000).toISOString() : "";
    key.last_error_code = fault.status;
    key.last_error_reason = fault.state === "cooldown" ? "rate_limit" : `http_${fault.status}`;
    key.last_error_at = new Date(now).toISOString();
  }
}

function cooldownLeftMs(key: ProviderKey): number {
  return Date.parse(key.cooldown_until ?? "") - Date.now() || 0;
}

function isReady(key: ProviderKey): boolean {
  return !key.state || key.state === "ready" || (key.state === "cooldown" && cooldownLeftMs(key) <= 0);
}

function hasRested(key: ProviderKey): boolean {
  return Date.now() - Date.parse(key.last_error_at ?? "") >= DEAD_KEY_REST_MS;
}
