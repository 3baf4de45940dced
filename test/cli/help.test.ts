import { describe, expect, test } from "bun:test";
import { clawdi } from "#clawdi/cli/clawdi";
import { claw } from "#cli/claw";
import { walkCommands } from "#command-line/command";
import { binary, run } from "../support/binaries.ts";
import { commandRunBy, commandsIn } from "./shown-commands.ts";

const ESCAPE = "\x1b";

describe.each([
  ["claw", claw],
  ["clawdi", clawdi],
])("%s", (program, root) => {
  const everyCommand = walkCommands(root);

  test("accepts each of its examples, and each is of the command that shows it", () => {
    for (const located of everyCommand) {
      const under = walkCommands(located).map(({ command }) => command);
      for (const example of located.command.examples) {
        const ran = commandsIn(example, program).map((words) => commandRunBy(root, words));
        expect(
          ran.some((command) => command.run && under.includes(command)),
          example,
        ).toBe(true);
      }
    }
  });

  test("explains every command, with an example, as plain text in a pipe", async () => {
    for (const { path, command } of everyCommand) {
      const { stdout, status } = await run([binary(program), ...path.slice(1), "--help"], { env: { NO_COLOR: "" } });

      expect(status).toBe(0);
      expect(stdout).toStartWith(`${command.description}\n\nUsage:\n  ${path.join(" ")}`);
      expect(stdout).toContain(`Examples:\n  ${command.examples[0].split("  #")[0]}`);
      expect(stdout).not.toContain(ESCAPE);
    }
  });

  test("says the same to `help COMMAND`, and to a group with no command, where it is a misuse", async () => {
    const { stdout: help } = await run([binary(program), "memory", "-h"]);

    expect(await run([binary(program), "help", "memory"])).toEqual({ stdout: help, stderr: "", status: 0 });
    expect(await run([binary(program), "memory"])).toEqual({ stdout: "", stderr: help, status: 2 });
  });
});

test.each([
  [{ TERM: "xterm" }, true],
  [{ TERM: "xterm", NO_COLOR: "yes" }, false],
  [{ TERM: "dumb" }, false],
])("on a terminal with %j, help has bold headings: %p", async (env, isBold) => {
  const { promise: shown, resolve } = Promise.withResolvers();
  let text = "";
  const data = (_terminal, bytes) => {
    text += Buffer.from(bytes);
    if (text.includes("explains one command")) resolve(text);
  };
  await using terminal = new Bun.Terminal({ data });

  await Bun.spawn([binary("claw"), "--help"], { env, terminal }).exited;

  expect((await shown).includes(ESCAPE)).toBe(isBold);
});
