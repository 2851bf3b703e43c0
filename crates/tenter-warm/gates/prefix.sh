#!/bin/bash
# Claude Code's shell prefix on Windows, written by `tenter warm --on`.
#
# Git's bash rewrites whatever looks like a path in the arguments and variables of a Windows program.
# So a line stays in bash, unless all that it does is start Python or Node: those get the same
# rewriting with Tenter as without. No variable is set here, since a hook might see it.
# EARLIER PREFIX
unset CLAUDE_CODE_SHELL_PREFIX

case $1 in
  # More than one plain command, or a variable that has another value in a script.
  *[\|\&\;\<\>\(\)\`$'\n']* | *\$[!{[:upper:]]* | *\$\{[![:upper:]]*) ;;
  python\ * | python3\ * | node\ *)
    # The name might be a function's, a version manager's script, or a program of MSYS's own.
    if [[ -f $0.exe ]] && hash "${1%% *}" 2>/dev/null &&
      [[ ${BASH_CMDS[${1%% *}]} -ef ${BASH_CMDS[${1%% *}]}.exe && ${BASH_CMDS[${1%% *}]} != /usr/bin/* ]]; then
      eval "exec \"\$0.exe\" warm -- ${1%% *}.exe ${1#* }"
    fi
    ;;
esac
exec "$BASH" -c "$1"
