#!/usr/bin/env bash
# Compiles launcher.c to the file that the argument names, or to the committed launcher.exe. With Debian 12's
# gcc-mingw-w64-x86-64-win32 the bytes are the same each time, and `npm run test:wine` compares them.
set -euo pipefail
folder="$(dirname "$0")/../src/adapters/process/launcher"
x86_64-w64-mingw32-gcc -Os -Wall -Wextra -Werror -nostdlib -fno-ident -s -Wl,--entry=start,--no-insert-timestamp \
  -o "${1:-$folder/launcher.exe}" "$folder/launcher.c" -lkernel32
