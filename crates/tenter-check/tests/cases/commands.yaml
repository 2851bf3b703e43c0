script-missing:
  bad:
    - {run: '"$CLAUDE_PROJECT_DIR"/no.sh', says: goes ahead}
    - {run: 'python3 "$CLAUDE_PROJECT_DIR/no.py"', says: blocks every time}
    - {run: node, has: {args: ["${CLAUDE_PLUGIN_ROOT}/no.js"]}, in: plugin}
    - 'uv run --with rich --script ~/no.py'
    - {sh: 'DIR="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"; source "$DIR/lib.sh"', says: lib.sh}
  good:
    - "python3 /dev/fd/3 3<<<'pass'"
    - {sh: exit 0}
    - '[ -x "$CLAUDE_PROJECT_DIR/no.sh" ] && "$CLAUDE_PROJECT_DIR/no.sh"'
    - '"$TOOLS/no.sh"'
    - python3 -m guard
script-not-runnable:
  bad:
    - {sh: exit 0, mode: "644"}
    - {sh: "#!/bin/sh\r\nexit 0\r\n", fixed: "#!/bin/sh\nexit 0\n"}
    - {py: "#!/no/such/python\n"}
    - {py: "import sys  # no #! line\n", mode: "755"}
    - {sh: "\uFEFF#!/bin/sh\n", says: the calling shell runs the script}
    - {py: "\uFEFF#!/usr/bin/env python3\n", says: error}
    - {sh: "#!/bin/bash\r\nif true; then\r\n  exit 2\r\nfi\r\n", run: 'bash "$CLAUDE_PROJECT_DIR/h.sh"', says: stops early}
    - {sh: input=$(cat /dev/stdin), fixed: cat -}
    - {sh: input=$(</dev/stdin)}
    - {js: "require('fs').readFileSync('/dev/stdin', 'utf8')", fixed: "readFileSync(0, "}
    - {py: "open('/dev/stdin').read()"}
  good:
    - {sh: exit 0, mode: "644", run: 'bash "$CLAUDE_PROJECT_DIR/h.sh"'}
    - {py: "#!/usr/bin/env python3\r\n", run: 'python3 "$CLAUDE_PROJECT_DIR/h.py"'}
    - cat | jq . /dev/stdin
program-not-found:
  bad:
    - {run: some-guard --strict, says: warning}
    - {run: python -c pass, says: python3}
    - {js: "#!/usr/bin/env bun\n"}
    - {sh: "#!/usr/bin/env no-such-interpreter\n", says: no-such-interpreter}
    - {run: no-such-guard, has: {args: []}}
    - {run: tsx "$X", says: version manager}
  good: [command -v bun && bun x y, bun --version || true, {py: pass}]
relative-path:
  bad:
    - '"$PWD/h.sh"'
    - {run: python3 h.py, py: pass, says: error, fixed: 'python3 \"${CLAUDE_PROJECT_DIR}\"/h.py'}
    - {run: ./h.sh, sh: exit 0, says: warning, marks: ./h.sh}
    - uv run .claude/hooks/a.py
    - {run: node, has: {args: [h.js]}, js: "", fixed: '"${CLAUDE_PROJECT_DIR}/h.js"'}
    - {run: bash a.sh, in: plugin, files: {plug/a.sh: ""}, fixed: CLAUDE_PLUGIN_ROOT}
  good:
    - {sh: "if [ -f a ]; then\n  A=1 B=\"x y\"\nelif [ -f b ]; then\n  A=2\nfi"}
    - '[ -f .envrc ] && . ./.envrc'
    - cd "$CLAUDE_PROJECT_DIR" && ./h.sh
    - cd "$(git rev-parse --show-toplevel)" && python3 h.py
    - '[ -x ./gradlew ] && ./gradlew check'
    - {event: SessionStart, matcher: startup, run: ./h.sh}
unquoted-placeholder:
  bad:
    - {run: "bash -c \"python3 $CLAUDE_PROJECT_DIR/a.py\"", says: "second shell", marks: "$CLAUDE_PROJECT_DIR"}
    - {run: "eval cat $CLAUDE_PROJECT_DIR/a", says: "second shell"}
    - {run: "eval cat \"${CLAUDE_PROJECT_DIR}\"/a"}
    - {run: $CLAUDE_PROJECT_DIR/a.sh, marks: $CLAUDE_PROJECT_DIR, fixed: '"\"$CLAUDE_PROJECT_DIR\"/a.sh"'}
    - {run: 'echo "é" && node ${CLAUDE_PLUGIN_ROOT}/a.js', in: plugin, marks: "${CLAUDE_PLUGIN_ROOT}"}
    - {run: "bash -c 'cd $CLAUDE_PROJECT_DIR'", fixed: "'cd \\\"$CLAUDE_PROJECT_DIR\\\"'"}
    - files: {.claude/skills/y/SKILL.md: "---\nhooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: ls $CLAUDE_PROJECT_DIR $CLAUDE_PLUGIN_ROOT\n---\n"}
      fixed: 'command: "ls \"$CLAUDE_PROJECT_DIR\" \"$CLAUDE_PLUGIN_ROOT\""'
    - files: {.claude/skills/y/SKILL.md: "---\nhooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: |\n            date\n            ls $CLAUDE_PROJECT_DIR\n---\n"}
      fixed: "date\n            ls \"$CLAUDE_PROJECT_DIR\"\n"
  good:
    - {run: "bash -c \"python3 \\\"$CLAUDE_PROJECT_DIR/a.py\\\"\""}
    - {run: "sh -c \"ls '$CLAUDE_PROJECT_DIR'\""}
    - {run: "bash -c 'ls \"$1\"' _ \"$CLAUDE_PROJECT_DIR\""}
    - {run: "eval \"$(cat \"$CLAUDE_PROJECT_DIR\"/a)\""}
    - '"$CLAUDE_PROJECT_DIR"/a.sh'
    - ROOT=$CLAUDE_PROJECT_DIR; ls "$ROOT"
    - {run: "${CLAUDE_PROJECT_DIR}/a.sh", has: {args: []}}
placeholder-scope:
  bad:
    - '"${CLAUDE_PLUGIN_ROOT}/a.sh"'
    - ls "$CLAUDE_PLUGIN_DATA"
    - {run: "notify ${user_config.url}", in: plugin}
    - {run: node, has: {args: [$CLAUDE_PROJECT_DIR/a.js]}, fixed: "${CLAUDE_PROJECT_DIR}/a.js"}
    - {run: "node '${CLAUDE_PLUGIN_ROOT}/a.js'", in: plugin}
  good:
    - {run: '"${CLAUDE_PLUGIN_ROOT}/a.sh"', in: skill}
    - {run: notify, has: {args: ["${user_config.url}"]}, in: plugin}
    - 'ls "${CLAUDE_PLUGIN_ROOT:-.}"'
    - {run: sh, has: {args: [-c, $CLAUDE_PROJECT_DIR/a.sh]}}
exec-form-spaces:
  bad:
    - {run: node a.js, has: {args: []}, fixed: '["a.js"]'}
    - {run: "${CLAUDE_PROJECT_DIR}/a.sh --strict", has: {args: [x]}}
    - {run: uv run, has: {args: [a.py]}, fixed: '"run", "a.py"'}
  good: [node a.js, {run: /opt/My Tools/guard, has: {args: []}}]
backslash-path:
  bad:
    - {run: 'C:\tools\gate.exe --strict', says: "C:toolsgate.exe", fixed: "C:/tools/gate.exe --strict"}
    - 'python3 .claude\hooks\a.py'
    - 'node "$CLAUDE_PROJECT_DIR"\hooks\a.js'
  good:
    - '"C:\tools\gate.exe"'
    - 'grep -q \.env x; /opt/My\ Tools/a'
    - {run: 'C:\tools\gate.exe', has: {shell: powershell}}
bashism:
  bad:
    - {run: "[[ -f x ]] && source x", marks: "[[", says: source}
    - {run: jq . <<< "$x", has: {shell: bash}}
    - make &>/dev/null
    - {sh: "#!/bin/sh\nset -euo pipefail\n"}
    - {sh: "a=(1 2)", run: 'sh "$CLAUDE_PROJECT_DIR/h.sh"'}
  good:
    - {sh: "[[ -f x ]] && source x"}
    - "bash -c '[[ -f x ]]'"
    - "echo '[[' \"${a:-b}\" $((1 + 2)) | grep '[[:space:]]'"
invented-env-var:
  bad:
    - jq -n env.CLAUDE_TOOL_INPUT
    - {run: "jq -n '$ENV.CLAUDE_FILE_PATH'"}
    - {sh: 'case "$1" in *rm*) exit 2;; esac'}
    - {run: 'prettier "$CLAUDE_FILE_PATHS"', says: .tool_input.file_path, marks: $CLAUDE_FILE_PATHS}
    - echo "$TOOL_INPUT" | jq .
    - {py: "import os\nos.environ.get('CLAUDE_TOOL_NAME', '')"}
    - {py: "from os import getenv\ngetenv('CLAUDE_USER_PROMPT')"}
    - {js: "const { CLAUDE_TOOL_INPUT } = process.env"}
    - "guard '${tool.params.command}'"
    - echo A=1 >> "$CLAUDE_ENV_FILE"
  good:
    - jq -n env.HOME
    - {sh: 'echo "$1"', run: '"$CLAUDE_PROJECT_DIR"/h.sh stop'}
    - 'FILE=$(jq -r .tool_input.file_path); ls "$FILE" "$CLAUDE_PROJECT_DIR" "$CLAUDE_HOOKS_DEBUG" "$USER"'
    - 'x=${CLAUDE_TOOL_INPUT:-$(cat)}'
    - {run: ls "$CLAUDE_FILE", settings: {env: {CLAUDE_FILE: x}}}
    - {event: SessionStart, run: echo A=1 >> "$CLAUDE_ENV_FILE"}
    - jq -r .cwd | while read -r file; do ls "$file"; done
session-end-budget:
  with: {event: SessionEnd}
  bad: [git push, {in: plugin, has: {timeout: 30}}, {sh: sleep 3}, {has: {timeout: 120}}]
  good: [{run: git push, has: {timeout: 30}}, "nohup git push >/dev/null 2>&1 &", git status]
background-holds-pipe:
  bad: ["./index &", {py: "import subprocess\nsubprocess.Popen(['index'])"}, "nohup ./index >/dev/null &", {sh: "(sleep 5; ./index) 2>/dev/null &\nexit 0"}, {js: "require('child_process').spawn('index', [], {detached: true, stdio: 'inherit'}).unref()"}]
  good:
    - {py: "import subprocess as s\ns.Popen(['index'], stdout=s.DEVNULL, stderr=s.DEVNULL)"}
    - "./index >/dev/null 2>&1 &"
    - {sh: "(sleep 5; ./index) &>log &"}
    - "a & b & wait"
    - {run: "./index &", has: {async: true}}
slow-launcher:
  bad:
    - npx -y guard@latest
    - {sh: exec uvx guard}
    - {run: pnpm, has: {args: [dlx, guard]}}
    - jq -r .tool_input.file_path | xargs npx prettier --write
  good:
    - {run: npx guard, event: SessionStart}
    - {run: npx guard, has: {if: Bash(git commit *)}}
    - case $(jq -r .tool_input.file_path) in *.ts) npx tsc;; esac
worktree-observer:
  with: {event: WorktreeCreate}
  bad: [date >> log, echo 'A worktree was made', {py: "import sys\nprint(sys.stdin.read(), file=sys.stderr)"}]
  good:
    - 'd=/tmp/$(jq -r .name); git worktree add "$d" >&2; echo "$d"'
    - {run: date >> log, also: make-worktree}
