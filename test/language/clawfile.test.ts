import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { findBuildFile, localTag } from "#clawfile/build-file";
import { readLabels } from "#clawfile/labels";
import { parseClawfile } from "#clawfile/parse";
import { parseSetting } from "#clawfile/setting";
import { transpile } from "#clawfile/transpile";
import { folder } from "../support/folder.ts";

const HEAD = "FROM scratch\nCLAW_TYPE generic\n";
const labelsOf = (text) =>
  Object.fromEntries([...parseClawfile(text, "Clawfile").labels].map(([key, { value }]) => [key, value]));

const DOCKERFILE = `# syntax=docker/dockerfile:1
ARG BASE=scratch
FROM \${BASE} AS tools
RUN <<SCRIPT
MODEL primary not/a-directive
SCRIPT
COPY <<-'A' <<"B" /notes/
\tAGENT one
\tA
CLAW_TYPE two
B
RUN echo one \\
  # a comment
  TRACK apt
FROM tools
ONBUILD RUN true
`;

test("a Dockerfile passes through unchanged", () => {
  expect(transpile(DOCKERFILE, "Clawfile")).toEqual({ dockerfile: DOCKERFILE, diagnostics: [] });
});

test("Docker's lines keep their numbers, and labels land in the last stage", () => {
  const { dockerfile } = transpile("FROM a AS one\nCLAW_TYPE generic\nMODEL primary \\\n  a/b\nFROM b\n", "Clawfile");

  expect(dockerfile.split("\n")).toEqual([
    "FROM a AS one",
    "# CLAW_TYPE generic",
    "# MODEL primary \\",
    "#   a/b",
    "FROM b",
    "",
    'LABEL claw.type="generic"',
    'LABEL claw.model.primary="a/b"',
    "",
  ]);
});

test("a heredoc's lines are not directives", () => {
  expect(labelsOf(`${DOCKERFILE}CLAW_TYPE generic\n`)).toEqual({ "claw.type": "generic" });
});

test("every directive compiles to its label, with or without a comment", () => {
  const text = `${HEAD}AGENT AGENTS.md   # the contract
model Primary openrouter/acme/big
CLLAMA passthrough #governed
PERSONA ./personas/trader
HANDLE Discord
INVOKE 15 8 * * 1-5  Post to #floor   # weekdays
SURFACE volume://notes read-write
SKILL a.md
SKILL b.md
INCLUDE enforce rules.md
CONFIGURE generic config set a.b "x # y" # quoted
TRACK apt npm
PRIVILEGE runtime first
PRIVILEGE runtime last
ACT ignored
`;

  expect(labelsOf(text)).toEqual({
    "claw.type": "generic",
    "claw.agent.file": "AGENTS.md",
    "claw.model.primary": "openrouter/acme/big",
    "claw.cllama.0": "passthrough",
    "claw.persona.default": "./personas/trader",
    "claw.handle.discord": "true",
    "claw.invoke.0": "15 8 * * 1-5\tPost to #floor",
    "claw.surface.0": "volume://notes read-write",
    "claw.skill.0": "a.md",
    "claw.skill.1": "b.md",
    "claw.include.0": "enforce rules.md",
    "claw.configure.0": 'generic config set a.b "x # y"',
    "claw.track.0": "apt",
    "claw.track.1": "npm",
    "claw.privilege.runtime": "last",
  });
});

test.each([
  ["CLAW_TYPE hermes", "repeated-directive"],
  ["CLAW_MODEL a/b", "unknown-directive"],
  ["MODLE primary a/b", "unknown-directive"],
  ["MODEL primary gpt-4o", "bad-directive"],
  ["AGENT", "bad-directive"],
  ["HANDLE discord slack", "bad-directive"],
  ["SURFACE service://api read-only", "bad-directive"],
  ["INVOKE 0 25 * * * Late", "bad-directive"],
  ["INVOKE 0 8 * * *", "bad-directive"],
  ["CONFIGURE rm -rf cache", "bad-directive"],
  ["CONFIGURE generic config set agents.list[0].name x", "bad-directive"],
  ["CONFIGURE generic config set __proto__.x 1", "bad-directive"],
  ["TRACK brew", "bad-directive"],
  ["PRIVILEGE runtmie me", "bad-directive"],
  ["PRIVILEGE docker-socket maybe", "bad-directive"],
])("`%s` is refused on its own line", (line, code) => {
  expect(transpile(`${HEAD}${line}\n`, "Clawfile").diagnostics).toMatchObject([{ code, at: { line: 3, column: 1 } }]);
});

test("directives need a CLAW_TYPE", () => {
  expect(transpile("FROM a\nAGENT a.md\n", "Clawfile").diagnostics).toMatchObject([{ code: "missing-claw-type" }]);
});

test.each([
  ["15m", "15m"],
  ['"15"', "15"],
  ["false", false],
  ["[1234567890123456789, 2]", ["1234567890123456789", 2]],
])("the setting %s is %j", (written, value) => {
  expect(parseSetting(`openclaw config set a.b ${written}`)).toEqual({ runner: "openclaw", path: ["a", "b"], value });
});

test("labels are read in numeric order, in their older forms too", () => {
  const facts = readLabels({
    "claw.skill.10": "c",
    "claw.skill.2": "b",
    "claw.skill.emit": "/manual.md",
    "claw.cllama.default": "passthrough",
    "claw.invoke.0": "0 8 * * *\\tWake up",
  });

  expect(facts).toMatchObject({
    skills: [{ value: "b" }, { value: "c" }],
    manualPath: "/manual.md",
    proxies: [{ value: "passthrough" }],
    invocations: [{ schedule: "0 8 * * *", message: "Wake up" }],
  });
});

test("a build takes the Clawfile before the Dockerfile, and knows one by its directives", () => {
  using both = folder({ Clawfile: HEAD, Dockerfile: "FROM a", "OpenClawfile.trader": HEAD });

  expect(findBuildFile(both.root)).toEqual({ file: both.path("Clawfile"), isClawfile: true });
  expect(findBuildFile(both.root, "Dockerfile").isClawfile).toBe(false);
  expect(findBuildFile(both.root, "OpenClawfile.trader").isClawfile).toBe(true);
  expect(localTag("My Pod!", "Bot_1")).toBe("claw-local/my-pod-bot_1:latest");
});

describe("for any mix of lines", () => {
  const line = fc.constantFrom(
    "SKILL a.md",
    "TRACK apt",
    "RUN true",
    "",
    "# note",
    "  SURFACE \\\n volume://v",
    "ENV A=b",
    "RUN <<E\nSKILL no\nE",
  );
  const clawfile = fc.array(line).map((lines) => `${HEAD}${lines.join("\n")}\n`);

  test("CRLF and a byte-order mark change nothing", () => {
    const check = (text) =>
      expect(transpile(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "f")).toEqual(transpile(text, "f"));
    fc.assert(fc.property(clawfile, check), { seed: 1 });
  });

  test("what comes out is a plain Dockerfile", () => {
    const check = (text) =>
      expect(parseClawfile(transpile(text, "f").dockerfile, "f")).toMatchObject({ directives: [], diagnostics: [] });
    fc.assert(fc.property(clawfile, check), { seed: 2 });
  });

  test("noise gives diagnostics, and never a crash", () => {
    const noise = fc.array(fc.oneof(line, fc.string(), fc.constantFrom("\\", "RUN <<", "MODEL \\", '"')));
    const check = (lines) => expect(transpile(lines.join("\n"), "f").dockerfile).toBeString();
    fc.assert(fc.property(noise, check), { seed: 3, numRuns: 500 });
  });
});
