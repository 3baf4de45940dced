import { podContainers } from "#compose/engine/containers";
import { PROXY_SERVICE } from "#contracts/network";
import { generatedPod } from "./locate.ts";

/** The id of the container of the pod's proxy, if it is running. An edited pod file does not hide it. */
export async function runningProxy(file: string | undefined): Promise<string | undefined> {
  const { folder, project } = generatedPod(file);
  const containers = await podContainers(folder, project);
  return containers.find(({ service, state }) => service === PROXY_SERVICE && state === "running")?.id;
}
