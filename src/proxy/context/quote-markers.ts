const INVISIBLE = /[\u00ad\u200b\u2060\ufeff]/g;
const GAP = String.raw`[\s\p{Cf}]{0,64}`;
const MARKER_WORDS = `(?:BEGIN|END)${GAP}(?:FEED|MEMORY|CONTEXT)|FEED:|CONTEXT${GAP}BLOCK`;
const NOTICE_WORDS = "Runtime context|No longer current|Content truncated|Feed unavailable";

/** Each matches the lead-in of something that only we may write, in any letter case and with any kind of dash. */
const LEAD_INS = [
  new RegExp(String.raw`[\p{Pd}\u2212\u2500]${GAP}(?=${MARKER_WORDS})`, "giu"),
  new RegExp(String.raw`\[(?=${GAP}(?:${NOTICE_WORDS}))`, "giu"),
  /^[ \t]{0,64}(?=Current time:)/gim,
];
/** Most text has none of the words, and is passed after this one search. */
const HINT = /feed|memory|context|current|truncated/i;

/** Breaks up whatever in a service's text would read as one of our markers, and so as the end of that text. */
export function quoteMarkers(text: string): string {
  const visible = text.replace(INVISIBLE, "");
  if (!HINT.test(visible)) return visible;
  return LEAD_INS.reduce((rest, leadIn) => rest.replace(leadIn, "$&(quoted) "), visible);
}
