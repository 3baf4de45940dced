// Infra images are made here, from the binaries beside `claw`: they need no registry and cannot be another version.
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { InfraRole } from "#compiler/plan";
import { VERSION } from "#contracts/version";
import { UserError } from "#diagnostics/user-error";
import { progress } from "../progress.ts";
import { docker } from "./docker.ts";
import { stageProgram } from "./stage-program.ts";

export type Role = InfraRole | "claw-reown";

/** Whom infra runs as when the operator is root. */
const UNPRIVILEGED = { uid: 65_532, gid: 65_532 };

const tags = new Map<Role, string>();

/** The tag names the binary's content, so a rebuilt binary gets a new image and a new container. */
export function roleImage(role: Role): string {
  const tag = tags.get(role) ?? `clawdapus/${role}:${VERSION}-${Bun.hash(readFileSync(binaryOf(role))).toString(16)}`;
  tags.set(role, tag);
  return tag;
}

/** The infra roles whose binaries are beside this one. */
export function installedRoles(): InfraRole[] {
  const roles: InfraRole[] = ["cllama", "claw-api", "claw-wall", "claw-mcp-stdio"];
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
    await stageProgram(binaryOf(role), join(context, "root"));
    writeFileSync(join(context, "Dockerfile"), dockerfileOf(role));
    await docker(["build", "--quiet", "--tag", roleImage(role), context]);
  } finally {
    rmSync(context, { recursive: true, force: true });
  }
}

function dockerfileOf(role: Role): string {
  return `FROM scratch
COPY root /
LABEL org.opencontainers.image.title="${role}" org.opencontainers.image.version="${VERSION}"
USER ${UNPRIVILEGED.uid}:${UNPRIVILEGED.gid}
ENTRYPOINT ["/${role}"]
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
