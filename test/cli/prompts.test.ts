import { expect, test } from "bun:test";
import { binary } from "../support/binaries.ts";
import { folder } from "../support/folder.ts";

const ESCAPE = "\x1b";
const HIDE_CURSOR = `${ESCAPE}[?25l`;

/** What a terminal shows of a line typed in a shell. Any prompt is answered with Ctrl-C. */
async function shownBy(line, here, TERM) {
  const { promise, resolve } = Promise.withResolvers();
  let text = "";
  const data = (terminal, bytes) => {
    const wasAsked = text.includes(HIDE_CURSOR);
    text += Buffer.from(bytes);
    if (text.includes("<<done>>")) resolve(text);
    else if (!wasAsked && text.includes(HIDE_CURSOR)) terminal.write("\x03");
  };
  await using terminal = new Bun.Terminal({ data });
  const env = { PATH: binary(""), HOME: here.root, TERM };
  await Bun.spawn([Bun.which("bash"), "-c", `trap : INT; ${line}; echo "<<done>>"`], { cwd: here.root, env, terminal })
    .exited;
  return await promise;
}

const ASKING = [
  ["claw init", "--yes"],
  ["clawdi vault rm KEY", "--yes"],
  ["clawdi vault set KEY --prompt", "--stdin"],
];

test.each(ASKING)("on a terminal with no cursor, `%s` draws nothing and names %s", async (line, flag) => {
  using here = folder();

  const shown = await shownBy(`clawdi vault set KEY --value v; ${line}`, here, "dumb");

  expect(shown).toContain(flag);
  expect(shown).not.toContain(ESCAPE);
});

test.each(ASKING)("`%s` asks on the terminal, though its output goes elsewhere", async (line) => {
  using here = folder();

  expect(await shownBy(`clawdi vault set KEY --value v; ${line} >output`, here, "xterm")).toContain(HIDE_CURSOR);
  expect(here.read("output")).toBe("");
});
