// Loaded before a role that is run from source. Resident memory swings with the collector; what survives a full
// collection does not.
import { heapStats } from "bun:jsc";

process.on("SIGUSR2", () => {
  Bun.gc(true);
  console.error(`live heap ${heapStats().heapSize}`);
});
