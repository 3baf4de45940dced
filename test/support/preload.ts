import { setDefaultTimeout } from "bun:test";

// Tests start real binaries, which can be slow to get a core on a small, busy machine.
setDefaultTimeout(30_000);
