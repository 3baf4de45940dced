#!/bin/sh
# Runs a program of the npm package: launch.sh PROGRAM [ARGUMENT...]
# npm may refuse to run install scripts, so the package has none, and compiles itself on first use.
set -eu
package=$(dirname "$(dirname "$0")")

# npm puts a dependency in the nearest node_modules or in any above it. The package "bun" moves the binary to itself.
find_bun() {
  folder=$package
  while [ -n "$folder" ]; do
    for bun in "$folder"/node_modules/@oven/bun-*/bin/bun "$folder/node_modules/bun/bin/bun.exe"; do
      if "$bun" --version >/dev/null 2>&1; then return; fi
    done
    folder=${folder%/*}
  done
  printf 'error: %s\n  hint: %s\n' "npm installed no Bun that runs here" \
    "install again without --omit=optional, on Linux with glibc or on macOS" >&2
  exit 1
}

find_bun
# Not from the caller's folder, where Bun would load a bunfig.toml and a .env.
binaries=$(cd "$package" && "$bun" --no-install scripts/compile-package.ts </dev/null)
program=$1
shift
exec "$binaries/$program" "$@"
