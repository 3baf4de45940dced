import { type Compiled, compilePod } from "#compiler/compile-pod";
import type { Plan } from "#compiler/plan";
import { bringUp } from "#compose/bring-up";
import { buildServices } from "#compose/build";
import { layOut } from "#compose/deployment";
import { refreshDescriptor } from "#compose/discovery/runtime-descriptor";
import { Compose } from "#compose/engine/compose-command";
import { fingerprints } from "#compose/generated";
import { lockPod } from "#compose/host/lock";
import { type KeptPersonas, keptPersonas } from "#compose/host/personas";
import { type LastingTokens, lastingTokens } from "#compose/host/tokens";
import { DockerImages } from "#compose/images";
import { progress } from "#compose/progress";
import { provideMissingImages, provideRoleImages } from "#compose/pull";
import { UserError } from "#diagnostics/user-error";
import type { Pod } from "#pod/pod";
import { dashboardLine } from "../fleet/dashboard.ts";
import { planFrom, podFrom } from "../pod/load.ts";
import { DISCOVERY_TIMEOUT_MS, discoverTools } from "./discover-tools.ts";
import { describeOpenAgents, openAgentsIn } from "./open-agents.ts";
import { operatorVault } from "./operator-vault.ts";

export interface LaunchOptions {
  detach: boolean;
  fix: boolean;
  build: boolean;
  discover: boolean;
}

/** `claw up` */
export async function launch(file: string, options: LaunchOptions): Promise<void> {
  const { detach } = options;
  const pod = podFrom(file);
  if (!detach && pod.services.some((service) => service.isAgent && service.active)) {
    throw new UserError("a pod with agents must be started with -d", "run `claw up -d`, then `claw logs --follow`");
  }
  const plan = await deploy(pod, options);
  console.log(dashboardLine(plan));
  console.log("[claw] pod is up");
  if (!detach) process.exitCode = await new Compose(pod.folder).passThrough(["up", "--no-recreate"]);
}

async function deploy(pod: Pod, { fix, build, discover }: LaunchOptions): Promise<Plan> {
  const inputs = fingerprints(pod.folder, pod.inputs.keys());
  using _lock = await lockPod(pod.folder);
  if (fix) await provideMissingImages(pod);
  if (build)
    await buildServices(
      pod,
      pod.services.filter((service) => service.build && service.active),
    );
  if (discover) await discoverOutdated(pod);
  const { compilation, ...sources } = fix ? await compileFixing(pod) : await compile(pod);
  const plan = planFrom(compilation);
  if (fix) await provideRoleImages(plan.workloads.flatMap(({ image }) => ("role" in image ? image.role : [])));
  await bringUp(await layOut(pod, plan), { inputs, ...sources });
  const open = openAgentsIn(plan);
  if (open.length > 0) progress(describeOpenAgents(open));
  return plan;
}

interface Attempt {
  compilation: Compiled;
  images: DockerImages;
  personas: KeptPersonas;
  tokens: LastingTokens;
}

async function compile(pod: Pod): Promise<Attempt> {
  const images = new DockerImages(pod.folder);
  const tokens = lastingTokens(pod.folder);
  const personas = keptPersonas(pod.folder);
  const compilation = await compilePod(pod, {
    images,
    personas: personas.source,
    tokens: tokens.source,
    vault: operatorVault(pod.folder),
    strict: true,
  });
  return { compilation, images, personas, tokens };
}

async function discoverOutdated(pod: Pod): Promise<void> {
  const { undiscovered } = (await compile(pod)).compilation;
  const outdated = pod.services.filter(({ name, active }) => active && undiscovered.includes(name));
  for (const service of outdated) await discoverTools(pod, service, DISCOVERY_TIMEOUT_MS);
}

/** A subscription can fail only because the service that we build has outgrown the descriptor that we know. */
async function compileFixing(pod: Pod): Promise<Attempt> {
  const first = await compile(pod);
  const outdated = pod.services.filter(({ name, build }) => build && first.compilation.undescribed.includes(name));
  if (outdated.length === 0) return first;
  for (const service of outdated) await refreshDescriptor(pod, service);
  return compile(pod);
}
