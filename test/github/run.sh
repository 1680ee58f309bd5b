#!/usr/bin/env bash
# Installs the GitHub CLI, then runs its tests with loopback as the only network. Linux only; needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools
conda_install gh gh
PATH="$cache/gh/bin:$PATH"
as_root=()
[ "$(id -u)" = 0 ] || as_root=(--map-root-user)
unshare "${as_root[@]}" --net --pid --fork --kill-child --mount-proc \
  bash -c 'ip link set lo up && "$@"; exit $?' bash node node_modules/vitest/vitest.mjs run --project github "$@"
