import { posix } from "node:path";
import { parseSurface, type Surface } from "#clawfile/surface";
import { API_SERVICE } from "#contracts/fleet";
import type { Placed } from "#diagnostics/diagnostic";
import type { Service } from "#pod/pod";
import type { KnownImage } from "../facts.ts";
import type { PlacedSurface } from "../fleet.ts";
import { tokenHeldBy } from "./principals.ts";
import { findService, type Resolving } from "./resolving.ts";

/** The image's surfaces and the pod's. Where both name one, the later sets its mode. */
export function resolveSurfaces(service: Service, image: KnownImage, resolving: Resolving): PlacedSurface[] {
  const { report } = resolving;
  const fromImage = image.surfaces.map(({ label, value }) => ({ value, at: image.locate(label) }));
  const surfaces = new Map<string, PlacedSurface>();
  for (const { value, at } of [...fromImage, ...writtenInPod(service, resolving)]) {
    const surface = parseSurface(value);
    if ("code" in surface) report({ ...surface, at });
    else if (surface.scheme !== "service" || mayCall(service, { ...surface, at }, resolving)) {
      surfaces.set(`${surface.scheme}://${surface.target}`, { ...surface, at });
    }
  }
  return [...surfaces.values()];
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
