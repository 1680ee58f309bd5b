#!/usr/bin/env bash
# Compiles launcher.c to the committed launcher.exe. With --check it only compares the two. With Debian 12's
# gcc-mingw-w64-x86-64-win32 the bytes are the same each time.
set -euo pipefail
folder="$(dirname "$0")/../src/adapters/process/launcher"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
x86_64-w64-mingw32-gcc -Os -Wall -Wextra -Werror -nostdlib -fno-ident -s -Wl,--entry=start,--no-insert-timestamp \
  -o "$scratch/launcher.exe" "$folder/launcher.c" -lkernel32
if [ "${1:-}" != --check ]; then
  cp "$scratch/launcher.exe" "$folder/launcher.exe"
elif ! cmp "$scratch/launcher.exe" "$folder/launcher.exe"; then
  echo 'launcher.exe is not what launcher.c compiles to. Run scripts/build-launcher.sh.' >&2
  exit 1
fi
