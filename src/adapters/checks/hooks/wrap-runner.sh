#!/bin/sh
# Stands on the PATH under a test runner's name, or is given the runner's whole command. If the tests fail, it notes the
# exit code and exits with 0, so that the commands after it still run.
name=${0##*/}
if [ "$name" = wrap-runner.sh ]; then
  others=$PATH
else
  padded=":$PATH:"
  others="${padded%%:"${0%/*}":*}:${padded#*:"${0%/*}":}"
  others=${others#:}
  others=${others%:}
  program=$(PATH=$others && command -v "$name") || exit 127
  subcommand=$1
  set -- "$program" "$@"
  case "$name $subcommand" in
    *' test' | 'cargo nextest' | mvn* | gradle* | ctest* | phpunit* | pytest*) ;;
    *) exec "$@" ;;
  esac
fi

# A run that a test starts is not the project's.
[ -n "$AGY_RUNNER_REPORTS" ] || exec "$@"
for mark in $AGY_RUNNER_CACHE_MARKS; do
  printenv "$mark" > /dev/null && exec "$@"
done

folder=$AGY_RUNNER_REPORTS
unset AGY_RUNNER_REPORTS
PATH=$others "$@" || echo $? > "$folder/$$.exit"
