#!/usr/bin/env bash
# Runs the stories of test/windows with Windows Node under Wine: all of the files, or those that the arguments name.
# It is for Debian 12 on x86-64, and needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools
source test/wine/set-up
export WINEPREFIX="$wine_home/prefix" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
# Each story has a timeout of its own. This one is for a Wine that has hung as a whole.
file_limit=10m
max_tries=3
wine_crashed=75

main() {
  need_wine_packages
  mkdir -p "$wine_home"
  exec {lock}>"$wine_home/lock"
  flock --nonblock "$lock" || { echo "Another run is using $wine_home." >&2; exit 1; }
  need_windows_node
  need_windows_git
  need_windows_modules
  [ -e "$WINEPREFIX/.installed" ] || isolated install_windows
  fill_drive

  [ $# -gt 0 ] || set -- test/windows/*.test.ts
  local file failed=()
  for file in "$@"; do run_until_wine_holds "$file" || failed+=("$file"); done
  [ ${#failed[@]} = 0 ] || { echo "Failed under Wine: ${failed[*]}" >&2; exit 1; }
  echo "Passed under Wine: $*"
}

# Wine's server crashes now and then, which says nothing of the stories. A story that fails is no reason to try again.
run_until_wine_holds() {
  local try code
  for try in $(seq $max_tries); do
    isolated run_stories "$1" && code=0 || code=$?
    [ $code = $wine_crashed ] || break
    echo "Wine's server crashed in $1, on try $try of $max_tries." >&2
  done
  return "$code"
}

# Calls a function with loopback as its only network, in a PID namespace that takes all of Wine with it when it ends.
isolated() {
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(--map-root-user)
  timeout --foreground --verbose --signal KILL "$file_limit" \
    unshare "${as_root[@]}" --net --pid --fork --kill-child --mount-proc bash test/wine/run.sh --inside "$@"
}

run_stories() {
  wineserver --foreground --persistent &
  local server=$! log="$wine_home/last-run.log" stories first code
  # Wine would start a server of its own if it found none listening.
  until ss --unix --listening --processes | grep --quiet wineserver; do
    kill -0 $server || return $wine_crashed
    sleep 0.1
  done
  # Windows Node cannot write to a Linux pipe, so its output goes through a file.
  : >"$log"
  cd "$WINEPREFIX/drive_c/checkout"
  WINEPATH='C:\stand-ins;C:\tools\node;C:\tools\git' NO_COLOR=1 \
    wine node node_modules/vitest/vitest.mjs run --project windows --reporter verbose "$1" </dev/null >>"$log" 2>&1 &
  stories=$!
  tail --lines +1 --follow --pid $stories "$log" &
  local printer=$!
  wait -n -p first $server $stories && code=0 || code=$?
  [ "$first" = $stories ] && kill -0 $server || return $wine_crashed
  wait $printer
  return $code
}

if [ "${1:-}" = --inside ]; then
  # Ctrl+C does nothing to the first process of a PID namespace unless that has a handler.
  trap 'exit 130' INT
  ip link set lo up
  "${@:2}"
else
  main "$@"
fi
