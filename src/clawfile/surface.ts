import type { Problem } from "#diagnostics/diagnostic";
import { suggest } from "#text/nearest";

const SCHEMES = ["volume", "host", "service", "channel", "webhook", "egress"] as const;
const WRITABLE_BY_MODE = new Map([
  ["read-only", false],
  ["ro", false],
  ["read-write", true],
  ["rw", true],
]);
const LONGEST_TARGET = 4096;
const NAME = /^[A-Za-z0-9][A-Za-z0-9_.-]*$/;

/** Something outside the agent that it may touch. Clawfiles and pod files spell it alike. */
export interface Surface {
  scheme: (typeof SCHEMES)[number];
  target: string;
  writable: boolean;
}

/** Reads `scheme://target [mode]`. */
export function parseSurface(text: string): Surface | Problem {
  const [, written = "", rest = ""] = /^(\w+):\/\/(.*)$/.exec(text.trim()) ?? [];
  if (!rest) return problem(`"${text}" is not a surface`, "write scheme://target, such as `volume://notes read-write`");
  const scheme = SCHEMES.find((known) => known === written.toLowerCase());
  if (!scheme) return problem(`there is no surface scheme "${written}"`, suggest(written, SCHEMES));

  const [target = "", mode, ...extra] = rest.split(/\s+/);
  if (mode !== undefined) {
    if (scheme !== "volume" && scheme !== "host") {
      return problem(
        `a ${scheme}:// surface takes no mode`,
        "only volume:// and host:// can be read-only or read-write",
      );
    }
    if (extra.length > 0) return problem(`"${text}" has too many words`, "a surface's target cannot hold spaces");
    if (!WRITABLE_BY_MODE.has(mode.toLowerCase())) {
      return problem(`there is no surface mode "${mode}"`, suggest(mode, WRITABLE_BY_MODE.keys()));
    }
  }
  if (target.length > LONGEST_TARGET) return problem(`this target has over ${LONGEST_TARGET} characters`, "shorten it");
  if (scheme === "host" && !target.startsWith("/")) {
    return problem(`the host path "${target}" is not absolute`, "write host:///path, or host://${REPO_ROOT}/path");
  }
  if (scheme !== "host" && scheme !== "egress" && !NAME.test(target)) {
    return problem(`"${target}" is not a ${scheme} name`, "use letters, digits, `-`, `_` and `.`");
  }
  return {
    scheme,
    target: scheme === "channel" ? target.toLowerCase() : target,
    writable: WRITABLE_BY_MODE.get(mode?.toLowerCase() ?? "") ?? false,
  };
}

function problem(message: string, hint: string): Problem {
  return { code: "bad-surface", message, hint };
}
