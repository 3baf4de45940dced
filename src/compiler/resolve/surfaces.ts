import { posix } from "node:path";
import { parseSurface, type Surface } from "#clawfile/surface";
import { API_SERVICE } from "#contracts/fleet";
import type { Placed } from "#diagnostics/diagnostic";
import type { Service } from "#pod/pod";
import type { KnownImage } from "../facts.ts";
import type { PlacedSurface } from "../fleet.ts";
import { isDashboardSurface } from "./dashboard.ts";
import { tokenHeldBy } from "./principals.ts";
import { findService, type Resolving } from "./resolving.ts";

/** The image's surfaces and the pod's. Where both name one, the pod sets its mode. */
export function resolveSurfaces(service: Service, image: KnownImage, resolving: Resolving): PlacedSurface[] {
  const parse = ({ value, at }: Placed<string>): PlacedSurface[] => {
    if (isDashboardSurface(value, resolving)) return [];
    const surface = parseSurface(value);
    if ("code" in surface) resolving.report({ ...surface, at });
    return "code" in surface ? [] : [{ ...surface, at }];
  };
  const fromPod = writtenInPod(service, resolving).flatMap(parse);
  const fromImage = image.surfaces
    .flatMap(({ label, value }) => parse({ value, at: image.locate(label) }))
    .filter(
      (surface) =>
        !fromPod.some((other) => uriOf(other) === uriOf(surface)) && appliesHere(surface, service, resolving),
    );
  const usable = [...fromImage, ...fromPod].filter(
    (surface) => surface.scheme !== "service" || mayCall(service, surface, resolving),
  );
  return [...new Map(usable.map((surface) => [uriOf(surface), surface])).values()];
}

function uriOf({ scheme, target }: Surface): string {
  return `${scheme}://${target}`;
}

/** An image serves many pods, and may be a stranger's. */
function appliesHere(surface: PlacedSurface, { name, build, block }: Service, { facts, report }: Resolving): boolean {
  const { scheme, target, at } = surface;
  if (scheme === "service" && target !== API_SERVICE && !facts.services.has(target)) {
    const message = `the image of "${name}" expects a service "${target}", which this pod does not have`;
    report({
      severity: "warning",
      code: "unknown-service",
      at,
      message,
      hint: "add the service, or remove the SURFACE",
    });
    return false;
  }
  if (scheme === "egress" && !build && !(Array.isArray(block.egress) && block.egress.includes(target))) {
    const message = `the image of "${name}" asks to reach ${target}, and the pod does not grant it`;
    report({
      severity: "warning",
      code: "egress-not-granted",
      at,
      message,
      hint: "if you agree, list it under `egress`",
    });
    return false;
  }
  if (scheme === "host" && !build) {
    const message = `the image of "${name}" asks for ${target} on this host, and the pod does not grant it`;
    report({
      code: "forbidden-mount",
      at,
      message,
      hint: `if you agree, list \`${uriOf(surface)}\` under its \`surfaces\``,
    });
  }
  return true;
}

/** Where an agent finds a `volume://` or `host://` surface. */
export function mountPointOf({ scheme, target }: Surface): string | undefined {
  if (scheme === "volume") return `/mnt/${target}`;
  return scheme === "host" ? posix.resolve(target) : undefined;
}

function writtenInPod(service: Service, { report }: Resolving): Placed<string>[] {
  return (service.block.surfaces ?? []).flatMap((entry, index) => {
    const at = service.locate("surfaces", index);
    if (typeof entry === "string") return [{ value: entry, at }];
    const [key = "", ...others] = Object.keys(entry);
    if (others.length === 0 && /^channel:\/\//i.test(key)) return [{ value: key, at }];
    const message = "a surface written as a map has one key, and it is `channel://<platform>`";
    report({
      code: "bad-surface",
      at,
      message,
      hint: "indent the routing under that key; write other surfaces as text",
    });
    return [];
  });
}

function mayCall({ name }: Service, { target, at }: PlacedSurface, resolving: Resolving): boolean {
  if (target !== API_SERVICE || !resolving.principals) return findService(target, at, resolving) !== undefined;
  if (tokenHeldBy(name, resolving)) return true;
  const hint = "give it `claw-api: self`, or a principal with `inject-into`";
  resolving.report({
    severity: "warning",
    code: "no-principal",
    at,
    message: `"${name}" has no principal, so it cannot reach claw-api`,
    hint,
  });
  return false;
}
