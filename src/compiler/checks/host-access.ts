import { normalize } from "node:path";
import type { Diagnostic } from "#diagnostics/diagnostic";
import { child, items, type Tree, text } from "#pod/tree";
import type { Agent, Fleet } from "../fleet.ts";
import { hasEngine } from "../fleet.ts";

export const ENGINE_HINT =
  "remove it; `PRIVILEGE docker-socket true` in the Clawfile allows it, and gives the agent the host";

/** Compose keys that open the way to other containers' secrets without a mount. */
const WAYS_OUT = ["privileged", "use_api_socket", "pid"];
/** Each runs a program in the agent's container, and can be `privileged` too. */
const HOOKS = ["post_start", "pre_stop"];
/** Accelerators, sound, cameras and serial lines, or a CDI name. Any other device may be a disk, or the memory. */
const HARMLESS_DEVICE =
  /^(?:[\w.-]+\/[\w.-]+=|\/dev\/(?:(?:dri|accel|snd|serial|nvidia-caps)(?:\/|$)|(?:nvidia[\w-]*|kfd|dxg|kvm|fuse|net\/tun|null|zero|u?random|(?:video|apex_|gpiochip|i2c-|tty(?:S|USB|ACM|AMA))\d+)$))/;
/** With these, a process can read any file of a disk that it has one mount from, or the kernel's memory. */
const READS_THE_HOST = /^(?:CAP_)?(?:ALL|DAC_READ_SEARCH|SYS_MODULE|SYS_RAWIO)$/i;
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
    yield* rawDevices(agent);
    yield* rawCapabilities(agent);
    yield* powerToMount(agent);
  }
}

function* rawCapabilities({ name, service }: Agent): Iterable<Diagnostic> {
  for (const capability of items(child(service.compose, "cap_add"))) {
    if (!READS_THE_HOST.test(text(capability)?.trim() ?? "")) continue;
    const message = `with ${text(capability)}, "${name}" could read the host's files`;
    yield { code: "host-access", at: capability.at, message, hint: ENGINE_HINT };
  }
}

/** A browser's sandbox needs `SYS_ADMIN`, and gets by as another user, to whom Docker gives no capability. */
function* powerToMount(agent: Agent): Iterable<Diagnostic> {
  const added = items(child(agent.service.compose, "cap_add"));
  const capability = added.find((one) => /^\s*(?:CAP_)?SYS_ADMIN\s*$/i.test(text(one) ?? ""));
  // A seal forbids it to any user, and says so itself.
  if (!capability || agent.seal || !canBeRoot(agent)) return;
  const message = `as root with SYS_ADMIN, "${agent.name}" could make its read-only mounts writable, or leave its container`;
  const hint = "remove it, or give the agent a `user` other than root and leave `no-new-privileges` on";
  yield { code: "host-access", at: capability.at, message, hint };
}

/** An image that is not here is judged once it is. */
function canBeRoot({ service: { compose }, image, driver }: Agent): boolean {
  const user = text(child(compose, "user")) ?? image.runtimeUser ?? driver.user?.uid ?? image.info?.user;
  const options = items(child(compose, "security_opt")).map((option) => text(option) ?? "");
  const canGainPrivileges = options.some((option) => /^no-new-privileges[:=](?:false|f|0)$/i.test(option));
  return canGainPrivileges || (user !== undefined && /^(?:root|0*)(?::|$)/.test(String(user)));
}

function* rawDevices({ name, service: { compose } }: Agent): Iterable<Diagnostic> {
  const sourceOf = (device: Tree): string => text(child(device, "source")) ?? text(device)?.split(":")[0] ?? "";
  const devices = items(child(compose, "devices")).filter(
    (device) => !HARMLESS_DEVICE.test(normalize(sourceOf(device))),
  );
  // A rule admits devices by number, which says too little.
  for (const { at } of [...devices, ...items(child(compose, "device_cgroup_rules"))]) {
    const message = `through this device "${name}" might read the host's disks or memory`;
    yield { code: "host-access", at, message, hint: ENGINE_HINT };
  }
}
