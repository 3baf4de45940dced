import type { Address } from "./listen.ts";

/** A role's `-healthcheck`. Its image holds no other program that could ask. */
export async function isHealthy({ hostname, port }: Address, path: string): Promise<boolean> {
  const host = hostname === "0.0.0.0" || hostname === "::" ? "127.0.0.1" : hostname;
  const url = `http://${host.includes(":") ? `[${host}]` : host}:${port}${path}`;
  const response = await fetch(url, { proxy: false, signal: AbortSignal.timeout(3000) }).catch(() => undefined);
  return response?.ok ?? false;
}
