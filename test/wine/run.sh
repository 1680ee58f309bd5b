#!/usr/bin/env bash
# Runs the stories of test/windows with Windows Node under Wine. Arguments go to Vitest. Debian 12 on x86-64 only; needs
# micromamba. The stories have loopback as their only network, and a PID namespace that takes all of Wine with it.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools
source test/wine/set-up
export WINEPREFIX="$wine_home/prefix" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
# Each story has a timeout of its own. This one is for a Wine that has hung as a whole.
whole_run_limit=20m

if [ "${1:-}" != --inside ]; then
  need_wine_packages
  mkdir -p "$wine_home"
  exec {lock}>"$wine_home/lock"
  flock --nonblock "$lock" || { echo "Another run is using $wine_home." >&2; exit 1; }
  check_launcher
  need_windows_node
  need_windows_git
  need_windows_modules
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(--map-root-user)
  exec timeout --foreground --verbose --signal KILL "$whole_run_limit" \
    unshare "${as_root[@]}" --net --pid --fork --kill-child --mount-proc bash test/wine/run.sh --inside "$@"
fi
shift

ip link set lo up
if [ ! -e "$WINEPREFIX/.installed" ]; then
  rm -rf "$WINEPREFIX"
  wineboot --init
  wine winecfg -v win10
  wine reg add 'HKCU\Environment' /f /v ComSpec /d 'C:\stand-ins\cmd.exe'
  for name in TEMP TMP; do wine reg add 'HKCU\Environment' /f /v $name /d 'C:\temp'; done
  wineserver --wait
  touch "$WINEPREFIX/.installed"
fi
fill_drive
wineserver --persistent

# Windows Node cannot write to a Linux pipe, so its output goes through a file.
log="$wine_home/last-run.log"
: >"$log"
cd "$WINEPREFIX/drive_c/checkout"
WINEPATH='C:\stand-ins;C:\tools\node;C:\tools\git' NO_COLOR=1 \
  wine node node_modules/vitest/vitest.mjs run --project windows --reporter verbose "$@" </dev/null >>"$log" 2>&1 &
stories=$!
tail --lines +1 --follow --pid "$stories" "$log"
wait "$stories"
