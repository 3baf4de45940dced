// The relay refuses loopback, so the benchmark has a network of its own, with addresses that are kept for documentation.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { $ } from "bun";

export const RELAY_ADDRESS = "127.0.0.2";
export const PROVIDER_PORT = 9000;
export const SITES = {
  download: { name: "download.example.com", address: "203.0.113.1" },
  echo: { name: "echo.example.com", address: "203.0.113.2" },
};

/** Runs the program again in new namespaces and on CPU 1, and returns only there. */
export async function enterOwnNetwork(): Promise<void> {
  const folder = process.env.BENCH_FOLDER;
  if (!folder) {
    const BENCH_FOLDER = mkdtempSync(join(tmpdir(), "claw-bench-"));
    const command = [..."unshare --map-root-user --net --mount taskset --cpu-list 1".split(" "), ...process.argv];
    const status = await Bun.spawn(command, { env: { ...process.env, BENCH_FOLDER }, stdout: "inherit" }).exited;
    rmSync(BENCH_FOLDER, { recursive: true });
    process.exit(status);
  }
  process.chdir(folder);
  const sites = Object.values(SITES);
  await Bun.write("hosts", sites.map(({ name, address }) => `${address} ${name}\n`).join(""));
  await $`mount --bind hosts /etc/hosts && ip link set lo up`;
  for (const { address } of sites) await $`ip address add ${address}/32 dev lo`;
}
