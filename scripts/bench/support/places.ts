import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A role as shipped. */
export function binary(role: string): string {
  return join(import.meta.dir, "../../../dist", role);
}

export function scratchFolder(): Disposable & { path: string } {
  const path = mkdtempSync(join(tmpdir(), "claw-bench-"));
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true }) };
}

export function freePort(): number {
  using listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  return listener.port;
}
