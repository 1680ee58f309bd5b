#!/usr/bin/env bash
# Installs the pinned Codex CLI, Gemini CLI, Claude Code and OpenCode, then runs their tests with loopback as the only
# network, an empty environment, and a PID namespace that takes any daemon with it. Linux only; needs unshare, ip and bwrap.
set -euo pipefail
cd "$(dirname "$0")/../.."
npm ci --prefix test/agents --ignore-scripts --no-audit --no-fund
# Codex's ACP adapter does not start on Node 20.
node_lts=$(source .ci/tools && need_node_lts >&2 && node -p process.execPath)
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
node=$(node -p process.execPath)
as_root=()
[ "$(id -u)" = 0 ] || as_root=(--map-root-user)
unshare "${as_root[@]}" --net --pid --fork --kill-child --mount-proc \
  env -i PATH="$(dirname "$node"):/usr/bin:/bin:/usr/sbin:/sbin" HOME="$home" LANG=C.UTF-8 NODE_LTS="$node_lts" \
  bash -c 'ip link set lo up && "$@"; exit $?' bash "$node" node_modules/vitest/vitest.mjs run --project agents "$@"
