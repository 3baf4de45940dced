/** One `CONFIGURE <runner> config set <path> <value>`. */
export interface Setting {
  runner: string;
  path: string[];
  value: unknown;
}

const DEEPEST_PATH = 100;
const COMMAND = /^(\S+)\s+config\s+set\s+(\S+)\s+(\S.*)$/s;
// An index would be taken for part of a key, and these names would reach JavaScript's prototypes.
const UNUSABLE_KEY = /^$|[[\]]|^(?:__proto__|constructor|prototype)$/;

/** Undefined for anything else, since `CONFIGURE` is never run by a shell. */
export function parseSetting(command: string): Setting | undefined {
  const [, runner, dotted, value] = COMMAND.exec(command.trim()) ?? [];
  if (!runner || !dotted || !value) return undefined;
  const path = dotted.split(".");
  if (path.length > DEEPEST_PATH || path.some((key) => UNUSABLE_KEY.test(key))) return undefined;
  return { runner: runner.toLowerCase(), path, value: decode(value) };
}

/** JSON where it is JSON, and otherwise the text itself. A chat id is too long for a number, so it stays text. */
function decode(text: string): unknown {
  try {
    return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) =>
      Number.isInteger(value) && !Number.isSafeInteger(value) ? context?.source : value,
    );
  } catch {
    return text;
  }
}
