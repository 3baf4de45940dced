// Finds credentials by their look. It guards against accidents: whoever wants to smuggle one out can encode it.

import { parseExact } from "#json/exact";
import { isObject } from "#json/values";

/** A shorter value is a placeholder or a setting, and would be found in ordinary words and numbers. */
export const SHORTEST_SECRET = 8;

interface SecretKind {
  /** Fit for a message: "this looks like ...". */
  name: string;
  /** Group 1 is kept, and the rest of the match is the secret. */
  pattern: RegExp;
  replacement?: string;
}

/** The start of a word, also after a line break that is still escaped, as in a tool call's arguments. */
const START = String.raw`\b|\\[nrt]`;
/** Long, or shorter with a digit or a dash in it, which leaves `sk-learn` and `bearer instruments` alone. */
const opaque = (character: string): string => `(?:${character}{20,}|(?=${character}{0,19}[\\d_-])${character}{8,})`;
const word = (source: string): RegExp => new RegExp(`(${START})(?:${source})`, "g");

const KINDS: SecretKind[] = [
  {
    name: "a private key",
    pattern: /()-----BEGIN [A-Z ]{0,24}PRIVATE KEY[A-Z ]{0,8}-----[^-]*(?:-[^-]+){0,8}(?:-----END [A-Z ]{0,44}-----)?/g,
  },
  {
    name: "a bearer token",
    pattern: new RegExp(`(${START})bearer[ \\t]+(?!clawdi://)${opaque(String.raw`[\w.~+/=:-]`)}`, "gi"),
    replacement: "Bearer [redacted]",
  },
  { name: "an API key", pattern: word(String.raw`sk-${opaque(String.raw`[\w-]`)}|(?:xai-|vck_|AIza)[\w-]{20,}`) },
  { name: "a Stripe key", pattern: word(String.raw`[sr]k_(?:live|test)_\w{16,}`) },
  { name: "a GitHub token", pattern: word(String.raw`(?:gh[pousr]|github_pat)_\w{20,}`) },
  { name: "a Slack token", pattern: word(String.raw`(?:xox[abprs]|xapp)-[\w-]{20,}`) },
  { name: "a Discord bot token", pattern: word(String.raw`[M-O][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}`) },
  { name: "a Telegram bot token", pattern: /(\d:)AA[\w-]{32,}/g },
  { name: "an AWS access key", pattern: word(String.raw`A[KS]IA[A-Z0-9]{16}\b`) },
  { name: "an AWS secret key", pattern: /(secret_?access_?key[\\"' \t=:]{1,8})[\w/+]{40}(?![\w/+])/gi },
  { name: "a JSON web token", pattern: word(String.raw`eyJ\w{8,}\.eyJ[\w-]{8,}\.[\w-]*`) },
  { name: "a Clawdapus token", pattern: word(String.raw`capi_[0-9a-f]{48}|clawdi_[\w-]{32,}`) },
  { name: "an agent's token", pattern: /(\w:)[0-9a-f]{48}\b/g },
  { name: "a password in a URL", pattern: /(:\/\/[^\s/:@"]{0,128}:)(?!\$|\[redacted)[^\s/@"]{1,256}(?=@)/g },
];

/** Something that every kind contains. Most text has none, and is passed after this one search. */
const HINT =
  /[sr]k[-_]|gh[pousr]_|_pat_|xox|xapp|xai-|vck_|AIza|A[KS]IA|eyJ|capi_|clawdi_|[Bb][Ee][Aa][Rr][Ee][Rr]|ccess_?[Kk]ey|CCESS_KEY|-----B|:\/\/|:AA|:[0-9a-f]{48}|\.[\w-]{6}\.[\w-]{27}/;
const SECRET_NAME = "(?:token|secret|password|api_?key|auth|authorization)";
const SECRET_FIELD = new RegExp(`(^|[_-])${SECRET_NAME}$`, "i");
/** The same field in JSON that is still text, as a tool call's arguments and results are. */
const QUOTED_SECRET_FIELD = new RegExp(
  String.raw`("(?:[\w-]{0,64}[_-])?${SECRET_NAME}"\s{0,8}:\s{0,8}")[^"\\]*(?:\\.[^"\\]*)*(?=")`,
  "gi",
);

export function redact(text: string): string {
  if (!HINT.test(text)) return text;
  return KINDS.reduce(
    (rest, { pattern, replacement = "[redacted-secret]" }) => rest.replace(pattern, `$1${replacement}`),
    text,
  );
}

/** The same, and the `known` secrets go too, whatever their look. */
export function redactKnown(text: string, known: string[]): string {
  const longestFirst = known.toSorted((one, other) => other.length - one.length);
  return redact(longestFirst.reduce((rest, secret) => rest.replaceAll(secret, "[redacted-secret]"), text));
}

/** What kind of credential `text` holds, if any. The answer never quotes it. */
export function secretKindIn(text: string): string | undefined {
  return HINT.test(text) ? KINDS.find(({ pattern }) => text.search(pattern) >= 0)?.name : undefined;
}

/** Redacts the strings of a JSON text. Long numbers keep their digits, and a text with no secret is returned itself. */
export function redactJson(json: Buffer): Buffer {
  if (!HINT.test(json.toString("latin1"))) return json;
  let hasSecret = false;
  const redacted = JSON.stringify(parseExact(json.toString()), (_, value: unknown) => {
    const clean = typeof value === "string" ? redact(value) : value;
    hasSecret ||= clean !== value;
    return clean;
  });
  return hasSecret ? Buffer.from(redacted) : json;
}

/** A text for showing to people. In any JSON that it holds, a field named like a secret goes too. */
export function redactShown(text: string): string {
  return redact(text.replace(QUOTED_SECRET_FIELD, "$1[REDACTED]"));
}

/** A copy of parsed JSON for showing to people. Text in a field named like a secret goes too, whatever its look. */
export function redactValue(value: unknown): unknown {
  if (typeof value === "string") return redactShown(value);
  if (Array.isArray(value)) return value.map(redactValue);
  if (!isObject(value)) return value;
  const fields = Object.entries(value).map(([name, inner]) => {
    const isSecret = typeof inner === "string" && SECRET_FIELD.test(name);
    return [name, isSecret ? "[REDACTED]" : redactValue(inner)];
  });
  return Object.fromEntries(fields);
}
