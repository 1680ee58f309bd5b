#!/usr/bin/env bash
# Installs the real toolchains, then runs their tests with loopback as the only network, and in a PID namespace that
# takes any daemon with it. Debian or Ubuntu only; needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools
need_toolchains
if ! cmp -s test/toolchains/package-lock.json test/toolchains/node_modules/.installed; then
  npm ci --prefix test/toolchains --ignore-scripts --no-audit --no-fund
  cp test/toolchains/package-lock.json test/toolchains/node_modules/.installed
fi
as_root=()
[ "$(id -u)" = 0 ] || as_root=(--map-root-user)
unshare "${as_root[@]}" --net --pid --fork --kill-child --mount-proc \
  bash -c 'ip link set lo up && "$@"; exit $?' bash node node_modules/vitest/vitest.mjs run --project toolchains "$@"
