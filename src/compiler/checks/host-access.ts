import type { Diagnostic } from "#diagnostics/diagnostic";
import { child, items, text } from "#pod/tree";
import type { Agent, Fleet } from "../fleet.ts";

export const ENGINE_HINT =
  "remove it; `PRIVILEGE docker-socket true` in the Clawfile allows it, and gives the agent the host";

/** Compose keys that open the way to other containers' secrets without a mount. */
const WAYS_OUT = ["privileged", "use_api_socket", "pid"];
/** Each runs a program in the agent's container, and can be `privileged` too. */
const HOOKS = ["post_start", "pre_stop"];
const OFF = /^(?:false|no?|off|)$/i;

export function* hostAccessIsDeclared({ agents }: Fleet): Iterable<Diagnostic> {
  for (const agent of agents) {
    const { name, service, image } = agent;
    if (hasEngine(agent)) {
      const at = image.locate("claw.privilege.docker-socket");
      const message = `"${name}" has the Docker socket, and so the host and every key on it`;
      yield { severity: "warning", code: "host-access", at, message, hint: "run it on a machine of its own" };
      continue;
    }
    const hooks = HOOKS.flatMap((key) => items(child(service.compose, key)));
    const settings = [service.compose, ...hooks].flatMap((block) =>
      WAYS_OUT.map((key) => ({ key, setting: child(block, key) })),
    );
    for (const { key, setting } of settings) {
      if (!setting || OFF.test(text(setting) ?? "")) continue;
      const message = `\`${key}\` would let "${name}" read other containers' secrets`;
      yield { code: "host-access", at: setting.at, message, hint: ENGINE_HINT };
    }
  }
}

export function hasEngine({ image }: Agent): boolean {
  return image.privileges["docker-socket"] === "true";
}
