#!/bin/sh
# Installs the dependencies unless they already match the lock file. Needs npm or Bun, not both.
set -eu
cd "$(dirname "$0")/.."
stamp=node_modules/.installed-lock.json
cmp -s package-lock.json "$stamp" && exit 0
if command -v npm >/dev/null; then npm ci --include=dev --loglevel=error; else bun install --no-save; fi
cp package-lock.json "$stamp"
