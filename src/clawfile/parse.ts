import { type Dockerfile, DockerfileParser, type Instruction, Keyword } from "dockerfile-ast";
import { type Diagnostic, type Place, type Placed, startOf } from "#diagnostics/diagnostic";
import { suggest } from "#text/nearest";
import { pasteHint } from "#text/pasted";
import { DIRECTIVES, type Directive } from "./directives.ts";

export interface Clawfile {
  /** The text as Docker is to see it: no byte-order mark, and LF line ends. */
  text: string;
  syntax: Dockerfile;
  directives: Instruction[];
  /** What the directives compile to. */
  labels: Map<string, Placed<string>>;
  diagnostics: Diagnostic[];
}

const MOST_DIRECTIVES = 1000;
const DOCKER_KEYWORDS: string[] = Object.values(Keyword);

/** Any Dockerfile parses, as a Clawfile with no directives. */
export function parseClawfile(source: string, file: string): Clawfile {
  const text = source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const clawfile: Clawfile = {
    text,
    syntax: DockerfileParser.parse(text),
    directives: [],
    labels: new Map(),
    diagnostics: [],
  };

  for (const instruction of clawfile.syntax.getInstructions()) {
    const keyword = instruction.getKeyword();
    const directive = DIRECTIVES.get(keyword);
    if (directive) addDirective(clawfile, directive, instruction, placeOf(instruction, file));
    else if (!DOCKER_KEYWORDS.includes(keyword)) {
      clawfile.diagnostics.push({
        code: "unknown-directive",
        at: placeOf(instruction, file),
        message: `${keyword} is neither a Clawfile directive nor a Dockerfile instruction`,
        hint: pasteHint(keyword) ?? suggest(keyword, [...DIRECTIVES.keys(), ...DOCKER_KEYWORDS]),
      });
    }
  }

  if (clawfile.syntax.getFROMs().length === 0) {
    const hint = "start it with a line such as `FROM openclaw:latest`";
    clawfile.diagnostics.push({ code: "missing-from", at: startOf(file), message: "this file has no FROM", hint });
  }
  const [first] = clawfile.directives;
  if (first && !clawfile.directives.some((directive) => directive.getKeyword() === "CLAW_TYPE")) {
    clawfile.diagnostics.push({
      code: "missing-claw-type",
      at: placeOf(first, file),
      message: "this Clawfile does not say which runner it is for",
      hint: "add a line such as `CLAW_TYPE openclaw`",
    });
  }
  return clawfile;
}

export function placeOf(instruction: Instruction, file: string): Place {
  const { line, character } = instruction.getRange().start;
  return { file, line: line + 1, column: character + 1 };
}

function addDirective(clawfile: Clawfile, directive: Directive, instruction: Instruction, at: Place): void {
  const { labels, diagnostics } = clawfile;
  const keyword = instruction.getKeyword();
  const count = clawfile.directives.push(instruction);
  if (count === MOST_DIRECTIVES + 1) {
    const message = `this Clawfile has over ${MOST_DIRECTIVES} directives`;
    diagnostics.push({ code: "too-large", at, message, hint: "move some to the pod file" });
  }
  if (count > MOST_DIRECTIVES) return;

  const text = withoutComment(instruction.getArgumentsContent() ?? "", keyword).trim();
  const compiled = directive.labels(text ? text.split(/\s+/) : [], text);
  if (typeof compiled === "string") {
    const hint = `write it like \`${directive.usage}\``;
    diagnostics.push({ code: "bad-directive", at, message: `${keyword} ${compiled}`, hint });
    return;
  }
  for (const [stem, value] of compiled) {
    const key = stem.endsWith(".") ? nextFreeKey(stem, labels) : stem;
    const earlier = labels.get(key);
    if (earlier && !directive.lastWins) {
      const message = `${keyword} repeats what line ${earlier.at.line} already sets`;
      diagnostics.push({ code: "repeated-directive", at, message, hint: "keep one of the two" });
    } else labels.set(key, { value, at });
  }
}

function nextFreeKey(stem: string, labels: Map<string, unknown>): string {
  let number = 0;
  while (labels.has(stem + number)) number++;
  return stem + number;
}

/** A comment is a `#` with space before it, outside double quotes. */
function withoutComment(text: string, keyword: string): string {
  // In free text it needs space after it too, so that `#general` and `#ff0000` stay.
  const isFreeText = keyword === "INVOKE" || keyword === "CONFIGURE";
  const quotedOrComment = isFreeText ? /("(?:[^"\\]|\\.)*"|\\["\\])|\s#(?:\s.*)?$/g : /("[^"]*")|(?:^|\s)#.*$/g;
  return text.replace(quotedOrComment, "$1");
}
