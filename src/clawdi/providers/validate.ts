import ipaddr from "ipaddr.js";
import { REFERENCE_SCHEME } from "#contracts/clawdi";
import { UserError } from "#diagnostics/user-error";
import { secretKindIn } from "#text/redact";
import { REFERENCES_IN_TEXT } from "../vault/reference.ts";
import { type Auth, CAPABILITIES, PROVIDER_TYPES, type Provider } from "./catalog.ts";

export const VARIABLE = /^[A-Za-z_]\w*$/;
const AUTH_FORMS = "env:NAME, a clawdi:// reference, agent:codex/<profile> or none";

export function parseAuth(text: string): Auth {
  if (text === "none") return { type: "none" };
  const profile = /^agent:codex\/([\w.-]+)$/.exec(text)?.[1];
  if (profile) return { type: "agent_profile", tool: "codex", profile };
  if (isSecretRef(text)) return { type: "secret_ref", ref: text };
  // The text is not repeated: it may be the key itself.
  throw new UserError("--auth must say where the key is, and never be the key", `write ${AUTH_FORMS}`);
}

/** All that is wrong with a provider. Nothing is asked of the network. */
export function* problemsOf(provider: Provider, { allowNoAuthPublic = false } = {}): Generator<string> {
  const { id, type, base_url, auth, api_mode, runtime_env_name, capabilities = {} } = provider;
  if (!/^[a-z][a-z0-9._-]{1,62}$/.test(id))
    yield "its id must be 2 to 63 of a-z, 0-9, ., _ and -, starting with a letter";

  const known = Object.hasOwn(PROVIDER_TYPES, type) ? PROVIDER_TYPES[type] : undefined;
  if (!known) yield `its type must be one of ${Object.keys(PROVIDER_TYPES).join(", ")}`;
  else if (!known.modes.some((mode) => mode === (api_mode ?? known.mode))) {
    yield `its API mode must be ${known.modes.join(" or ")} (--api-mode)`;
  }

  const url = URL.parse(base_url);
  if (!url || !/^https?:$/.test(url.protocol)) yield "its base URL must start with https:// or http:// (--base-url)";
  else if (url.search || url.username) yield "its base URL can have no query or user name; give a key with --auth";
  else if (auth.type === "none" && !isPrivate(url.hostname) && !allowNoAuthPublic) {
    yield "only a loopback or private address can go without auth";
  }

  if (auth.type === "secret_ref" && !isSecretRef(auth.ref)) yield `its auth must be ${AUTH_FORMS}`;
  if (runtime_env_name && !VARIABLE.test(runtime_env_name)) yield "its agent variable must be a variable's name";
  if (Object.keys(capabilities).some((name) => !CAPABILITIES.includes(name))) {
    yield `its capabilities must be among ${CAPABILITIES.join(", ")}`;
  }
  const secret = secretKindIn(JSON.stringify(provider));
  if (secret) yield `it seems to hold ${secret}, and the catalog is no place for one`;
}

export function requireValid(provider: Provider): void {
  const problems = [...problemsOf(provider)];
  if (problems.length === 0) return;
  throw new UserError(`provider "${provider.id}": ${problems.join("; ")}`, "correct it; nothing was changed");
}

function isSecretRef(text: string): boolean {
  if (text.startsWith(REFERENCE_SCHEME)) return text.match(REFERENCES_IN_TEXT)?.[0] === text;
  return text.startsWith("env:") && VARIABLE.test(text.slice(4));
}

function isPrivate(hostname: string): boolean {
  const address = hostname.replace(/^\[|\]$/g, "");
  if (!ipaddr.isValid(address)) return /(^|\.)(localhost|local|internal)$|^[^.]+$/.test(hostname);
  return ["loopback", "private", "uniqueLocal"].includes(ipaddr.process(address).range());
}
