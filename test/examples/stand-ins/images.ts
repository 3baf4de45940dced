import { cpSync } from "node:fs";
import { repository } from "../../support/binaries.ts";
import { nodeImage } from "../../support/containers/base-images.ts";
import { docker } from "../../support/containers/engine.ts";
import { folder } from "../../support/folder.ts";

/** Like oven/bun: Debian with Bun and the user `bun`. */
export const BUN_IMAGE = "claw-test/bun:latest";
/** That, with the light stand-in for a runner as its command, and the other stand-ins in /test. */
export const RUNNER_IMAGE = "claw-test/runner:latest";

let built;

/** Docker's cache makes this quick once the images exist, and keeps them true to the files here. */
export function standInImages() {
  built ??= build();
  return built;
}

async function build() {
  using work = folder({
    Dockerfile: `FROM ${await nodeImage()} AS bun
COPY bun /usr/local/bin/
RUN echo bun:x:1000:1000::/home/bun:/bin/sh >>/etc/passwd

FROM bun AS runner
COPY test /test
RUN chmod +x /test/examples/stand-ins/runner.ts && ln -s /test/examples/stand-ins/runner.ts /usr/local/bin/openclaw
CMD ["openclaw", "gateway"]
`,
  });
  cpSync(process.execPath, work.path("bun"));
  for (const path of ["test/support", "test/examples/stand-ins"]) {
    cpSync(`${repository}/${path}`, work.path(path), { recursive: true });
  }
  await docker("build", "--target", "bun", "--tag", BUN_IMAGE, work.root);
  await docker("build", "--target", "runner", "--tag", RUNNER_IMAGE, work.root);
}
