import type { Address } from "./listen.ts";

/** A role's `-healthcheck`. Its image holds no other program that could ask. */
export async function isHealthy(address: Address, path: string): Promise<boolean> {
  return (await askSelf(address, path))?.ok ?? false;
}

/** What the server on `address` says; undefined if it does not answer. */
export function askSelf({ hostname, port }: Address, path: string): Promise<Response | undefined> {
  const host = hostname === "0.0.0.0" || hostname === "::" ? "127.0.0.1" : hostname;
  const url = `http://${host.includes(":") ? `[${host}]` : host}:${port}${path}`;
  return fetch(url, { proxy: false, signal: AbortSignal.timeout(3000) }).catch(() => undefined);
}
