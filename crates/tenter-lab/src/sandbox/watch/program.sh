#!/bin/sh
# Stands in for the program of this file's name, and notes its error if it fails.
name=${0##*/}
errors=$TENTER_FAILURES/$$.stderr
program=$(PATH=$TENTER_PATH command -v "$name") || program=/no/such/folder/$name
"$program" "$@" 2>"$errors"
status=$?
PATH=$TENTER_PATH
[ -s "$errors" ] && cat "$errors" >&2
if [ "$status" -ne 0 ]; then
  { printf '%s\n%s\n' "$name" "$status"; cat "$errors"; } >"$TENTER_FAILURES/$$.failure"
fi
exit "$status"
