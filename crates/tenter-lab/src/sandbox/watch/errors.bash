# Notes the command at which `set -e` ends a script.
set -E
tenter_note_error() {
  [[ $- == *e* ]] || return 0
  printf '%s\n%s\n%s' "$2" "$1" "$3" >"$TENTER_FAILURES/$$-fatal.failure"
}
trap 'tenter_note_error "$?" "${BASH_SOURCE[0]:-the command}:$LINENO" "$BASH_COMMAND"' ERR
