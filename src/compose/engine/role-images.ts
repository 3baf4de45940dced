// Infra images are made here, from the binaries beside `claw`: they need no registry and cannot be another version.

import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { InfraRole } from "#compiler/plan";
import { BRIDGE_ROLE } from "#contracts/bridge";
import { VERSION } from "#contracts/version";
import { UserError } from "#diagnostics/user-error";
import { progress } from "../progress.ts";
import { docker } from "./docker.ts";
import { stageAlone, stageProgram } from "./stage-program.ts";

export type Role = InfraRole | "claw-reown";

/** Whom infra runs as when the operator is root. */
const UNPRIVILEGED = { uid: 65_532, gid: 65_532 };

const NODE_IMAGE = "node:24-bookworm-slim";

const tags = new Map<Role, string>();

/** The tag names the binary's content, so a rebuilt binary gets a new image and a new container. */
export function roleImage(role: Role): string {
  const tag = tags.get(role) ?? `clawdapus/${role}:${VERSION}-${Bun.hash(readFileSync(binaryOf(role))).toString(16)}`;
  tags.set(role, tag);
  return tag;
}

/** The infra roles whose binaries are beside this one. The bridge is not among them: its image needs a download. */
export function installedRoles(): InfraRole[] {
  const roles: InfraRole[] = ["cllama", "claw-api", "claw-wall", "clawdi"];
  return roles.filter((role) => existsSync(join(dirname(process.execPath), role)));
}

/** Infra runs as the operator, who can then read what it writes, but never as root. */
export function infraUser(): { uid: number; gid: number } {
  const uid = process.getuid?.();
  return uid ? { uid, gid: process.getgid?.() ?? uid } : UNPRIVILEGED;
}

export async function buildRoleImage(role: Role): Promise<void> {
  progress(`building ${roleImage(role)}`);
  const context = mkdtempSync(join(tmpdir(), "claw-image-"));
  try {
    const stage = role === BRIDGE_ROLE ? stageAlone : stageProgram;
    await stage(binaryOf(role), join(context, "root"));
    writeFileSync(join(context, "Dockerfile"), dockerfileOf(role));
    await docker(["build", "--quiet", "--tag", roleImage(role), context]);
  } finally {
    rmSync(context, { recursive: true, force: true });
  }
}

function dockerfileOf(role: Role): string {
  const label = `LABEL org.opencontainers.image.title="${role}" org.opencontainers.image.version="${VERSION}"`;
  if (role === BRIDGE_ROLE) return bridgeDockerfile(label);
  return `FROM scratch
COPY root /
${label}
USER ${UNPRIVILEGED.uid}:${UNPRIVILEGED.gid}
ENTRYPOINT ["/${role}"]
`;
}

/**
 * People expect `node` and `npx` beside the bridge. A shell stays as the first process, to reap what a killed server
 * leaves behind: the bridge cannot, and not every engine has an init to offer.
 */
function bridgeDockerfile(label: string): string {
  const script = `trap 'kill $!; wait $!; exit $?' TERM INT; "$0" "$@" & wait $!`;
  return `FROM ${NODE_IMAGE}
COPY root /
${label}
ENTRYPOINT ${JSON.stringify(["sh", "-c", script, `/${BRIDGE_ROLE}`])}
`;
}

function binaryOf(role: Role): string {
  const path = join(dirname(process.execPath), role);
  if (existsSync(path)) return path;
  throw new UserError(
    `there is no ${path}`,
    "keep all of Clawdapus's binaries in one folder; `npm run build` makes them",
  );
}
