import type { Address } from "./listen.ts";

/** A role's `-healthcheck`. Its image holds no other program that could ask. */
export async function isHealthy(address: Address, path: string): Promise<boolean> {
  return (await askSelf(address, path))?.ok ?? false;
}

/** What the server on `address` says; undefined if it does not answer. */
export function askSelf(address: Address, path: string): Promise<Response | undefined> {
  return fetch(ownUrl(address, path), { proxy: false, signal: AbortSignal.timeout(3000) }).catch(() => undefined);
}

/** How a server that listens on this address is reached from its own container. */
export function ownUrl({ hostname, port }: Address, path: string): string {
  const host = hostname === "0.0.0.0" || hostname === "::" ? "127.0.0.1" : hostname;
  return `http://${host.includes(":") ? `[${host}]` : host}:${port}${path}`;
}
