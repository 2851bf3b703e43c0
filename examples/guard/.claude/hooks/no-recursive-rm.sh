#!/bin/sh
# The event is one line of JSON on standard input. `if` narrows the calls, but also lets
# through any that it cannot read, so look at the command again.
if grep -Eq '"command":"([^"\\]|\\.)*rm ([^;&|"]* )?(-[a-zA-Z]*[rR]|--recursive)'; then
  echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"Recursive deletes are not allowed here. Name the files instead."}}'
fi
