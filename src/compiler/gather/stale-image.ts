import type { PredictedImage } from "#clawfile/predict";
import { dockerfileOf, transpile } from "#clawfile/transpile";
import { type Place, startOf } from "#diagnostics/diagnostic";
import { shown } from "#pod/paths";
import type { Service } from "#pod/pod";
import type { ImageInfo } from "../sources.ts";
import type { Gathering } from "./gathering.ts";

/** The image is what runs, so an edit to its Clawfile counts only once it is built again. */
export function warnIfStale(
  service: Service,
  info: ImageInfo,
  predicted: PredictedImage | undefined,
  gathering: Gathering,
): void {
  const at = predicted && (firstUnbuiltLabel(info, predicted) ?? firstEditSinceBuild(service, gathering));
  if (!at) return;
  const message = `${service.image} was built before this edit, and runs without it`;
  gathering.report({
    severity: "warning",
    code: "stale-image",
    at,
    message,
    hint: "run `claw build`, or `claw up --build -d`",
  });
}

function firstUnbuiltLabel({ labels }: ImageInfo, predicted: PredictedImage): Place | undefined {
  const comparable = [...predicted.labels].filter(
    ([key, { value }]) => key.startsWith("claw.") && !/[$\\]/.test(value),
  );
  return comparable.find(([key, { value }]) => labels[key]?.replace("\\t", "\t") !== value)?.[1].at;
}

/** Labels cannot tell a directive that was removed from one that the base image brings. What was last built can. */
function firstEditSinceBuild({ build, at }: Service, { files }: Gathering): Place | undefined {
  if (!build?.isClawfile) return undefined;
  const built = files.read(dockerfileOf(build.file), at, { optional: true })?.split("\n");
  const source = files.read(build.file, at, { optional: true });
  if (!built || source === undefined) return undefined;
  const index = transpile(source, build.file)
    .dockerfile.split("\n")
    .findIndex((line, index) => line !== built[index]);
  if (index < 0) return undefined;
  return { ...startOf(shown(build.file)), line: Math.min(index + 1, source.trimEnd().split("\n").length) };
}
