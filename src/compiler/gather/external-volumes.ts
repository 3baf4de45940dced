import { engineName, isExternal } from "#pod/engine-names";
import { pathsOfVolume } from "#pod/host-paths";
import type { HostPath } from "#pod/pod";
import { child, entries } from "#pod/tree";
import type { Gathering } from "./gathering.ts";

/** The host paths behind each `external` volume, by its key. Only the engine knows how such a volume was made. */
export async function readExternalVolumes({ pod, images }: Gathering): Promise<Map<string, HostPath[]>> {
  const external = [...entries(child(pod.resolved, "volumes"))].filter(([, volume]) => isExternal(volume));
  const found = external.map(async ([key, { at }]): Promise<[string, HostPath[]]> => {
    const made = await images?.inspectVolume(engineName("volumes", key, pod));
    return [key, made ? pathsOfVolume(made, at, "/") : []];
  });
  return new Map(await Promise.all(found));
}
