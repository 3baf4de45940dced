import { download } from "./load.ts";

await download(1, 60_000);
