import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { $ } from "bun";
import { VERSION } from "#contracts/version";
import { repository, run } from "../support/binaries.ts";
import { output, SLOW, withEngine } from "../support/containers/engine.ts";
import { folder } from "../support/folder.ts";
import { runGovernedPod } from "./governed-pod.ts";
import { governedAnswers } from "./support.ts";

const QUIETLY = ["--prefer-offline", "--no-audit", "--no-fund", "--loglevel=error"];

/** With no install scripts, which is npm 12's default. */
async function fromTarball(here) {
  const tarball = (await $`npm pack --silent --pack-destination ${here.root}`.cwd(repository).text()).trim();
  await $`npm install --global --prefix ${here.root} --ignore-scripts ${QUIETLY} ./${tarball}`.cwd(here.root).quiet();
  return here.path("bin");
}

/** Into a project, where npm hoists the dependencies out of the package. */
async function fromGit(here) {
  const source = here.path("source.git");
  const git = ["git", "--git-dir", source, "--work-tree", repository];
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  await $`git init --bare ${source}`.quiet();
  await $`${git} add --all && ${git} ${author} commit --no-verify --message "As it is now"`.cwd(repository).quiet();
  here.write("package.json", {});
  await $`npm install --allow-git=all ${QUIETLY} git+file://${source}`.cwd(here.root).quiet();
  return here.path("node_modules/.bin");
}

describe.skipIf(!Bun.which("npm")).each([
  ["the packed tarball, globally", fromTarball],
  ["a git URL, into a project", fromGit],
])("installed by npm from %s", (_, install) => {
  const here = folder();
  const PATH = process.env.PATH.split(":")
    .filter((entry) => !Bun.which("bun", { PATH: entry }))
    .join(":");
  const env = { PATH, XDG_CACHE_HOME: here.path("cache") };
  let bin;
  let firstRun;

  beforeAll(async () => {
    bin = await install(here);
    firstRun = await run([`${bin}/clawdi`, "--version"], { env });
  }, SLOW);
  afterAll(() => here[Symbol.dispose]());

  test("it compiles itself once, with no Bun on the PATH, and keeps that off standard output", async () => {
    expect(firstRun).toEqual({ stdout: `${VERSION}\n`, stderr: expect.stringContaining("compiling"), status: 0 });
    expect(await run([`${bin}/claw`, "--version"], { env })).toEqual({ stdout: `${VERSION}\n`, stderr: "", status: 0 });
    expect(readdirSync(here.path("cache/clawdapus"))).toHaveLength(1);
  });

  test("claw holds a program to its cap", async () => {
    expect(await governedAnswers(`${bin}/claw`, env)).toBe("Hello.\n429");
  });

  test("a bunfig.toml in the caller's folder is not run", async () => {
    using cwd = folder({ "bunfig.toml": 'preload = ["./planted.js"]', "planted.js": "process.exit(7)" });

    expect(await output([`${bin}/claw`, "--version"], { cwd: cwd.root, env })).toBe(VERSION);
  });

  test("`claw update` sends the operator back to npm", async () => {
    const { stderr, status } = await run([`${bin}/claw`, "update"], { env });

    expect(status).toBe(1);
    expect(stderr).toMatch(/installed by npm.*\n.*`npm install`/);
  });

  // Both ways end in the same binaries, so one pod will do.
  if (install === fromTarball && process.platform === "linux") {
    withEngine("with an engine", () => {
      test(
        "claw runs a governed pod, with no release to download from",
        async () => {
          const image = await runGovernedPod(["env", `XDG_CACHE_HOME=${env.XDG_CACHE_HOME}`, `${bin}/claw`]);

          expect(image).toStartWith(`clawdapus/cllama:${VERSION}-`);
          await run(["docker", "rmi", image]);
        },
        SLOW,
      );
    });
  }
});
