// `TRACK` puts wrappers ahead of the package managers on an agent's PATH. They are mounted, so it cannot edit them.
import type { Agent } from "../fleet.ts";

export const TRACK_BIN = "/claw/track/bin";
export const TRACK_LOGS = "/claw/track/log";

const DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const COMMANDS = new Map([
  ["apt", ["apt", "apt-get"]],
  ["pip", ["pip", "pip3"]],
  ["npm", ["npm"]],
]);

const WRAPPER = `#!/bin/sh
# Runs the real package manager of this name, and logs the call.
name=\${0##*/}
real=
IFS=:
for folder in $PATH; do
  if [ "$folder" != ${TRACK_BIN} ] && [ -f "$folder/$name" ] && [ -x "$folder/$name" ]; then
    real=$folder/$name
    break
  fi
done
unset IFS
if [ -n "$real" ]; then
  "$real" "$@"
  status=$?
else
  echo "$name: not found" >&2
  status=127
fi
call=$(printf '%s' "$name $*" | tr -c '[:print:]' '?')
printf '%s exit=%s %s\\n' "$(date -u +%Y-%m-%dT%H:%M:%SZ)" "$status" "$call" >> ${TRACK_LOGS}/mutations.log
exit $status
`;

/** By command name. */
export function trackWrappers(managers: string[]): Record<string, string> {
  return Object.fromEntries(
    managers.flatMap((manager) => COMMANDS.get(manager) ?? []).map((command) => [command, WRAPPER]),
  );
}

export function trackedPath({ environment, image }: Agent): string {
  return `${TRACK_BIN}:${environment.PATH ?? image.info?.environment.PATH ?? DEFAULT_PATH}`;
}
