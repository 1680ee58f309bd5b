#!/bin/sh
# Stands on the PATH under a test runner's name. If the tests fail, it notes the exit code and exits with 0, so that the
# commands after it still run.
name=${0##*/}
padded=":$PATH:"
others="${padded%%:"${0%/*}":*}:${padded#*:"${0%/*}":}"
others=${others#:}
others=${others%:}
program=$(PATH=$others && command -v "$name") || exit 127

case "$name $1" in
  *' test' | mvn* | gradle* | ctest* | phpunit* | pytest*) ;;
  *) exec "$program" "$@" ;;
esac
# A run that a test starts is not the project's, and a tool with a cache would remember the 0.
[ -n "$AGY_RUNNER_REPORTS" ] && [ -z "$TURBO_HASH$NX_TASK_HASH" ] || exec "$program" "$@"

folder=$AGY_RUNNER_REPORTS
unset AGY_RUNNER_REPORTS
PATH=$others "$program" "$@" || echo $? > "$folder/$$.exit"
