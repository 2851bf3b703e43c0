echoes-input:
  bad:
    - "tee -a events.log"
    - {js: "process.stdin.pipe(process.stdout)"}
    - {sh: "first=${PWD:$at:1}\nn=$((10#$n))\ncat"}
    - {sh: "input=$(cat)\necho \"$input\""}
    - {py: "import json, sys\nevent = json.load(sys.stdin)\nprint(json.dumps(event))"}
    - {js: "let s = ''; process.stdin.on('data', c => s += c).on('end', () => console.log(s))"}
  good:
    - "tee -a events.log >/dev/null"
    - cat >> events.log
    - {sh: "input=$(cat)\necho \"$input\" | jq -r .tool_name > last"}
pipefail-grep-q:
  bad:
    - {sh: "set -o pipefail\nc=$(jq -r .tool_input.command)\nif echo \"$c\" | tr A-Z a-z | grep -m1 rm >/dev/null; then exit 2; fi"}
    - {sh: "set -o pipefail\nif git diff --cached | grep -q AKIA; then exit 2; fi", says: "git diff"}
    - {sh: "set -o pipefail\nc=$(jq -r .tool_input.command)\nif echo \"$c\" | grep -q rm; then exit 2; fi"}
    - {sh: "set -euo pipefail\njq -r .tool_input.content | grep -Eqi secret && exit 2\nexit 0"}
    - {event: UserPromptSubmit, sh: "set -o pipefail\nhas() { printf '%s\\n' \"$1\" | grep --quiet x; }\nhas \"$(jq -r .prompt)\" && exit 2"}
  good:
    - {sh: "set -o pipefail\nif git diff --name-only | grep -q env; then exit 2; fi"}
    - {sh: "set -o pipefail\nc=$(jq -r .tool_input.command)\nif echo \"$c\" | wc -l | grep -q 9; then exit 2; fi"}
    - {sh: "c=$(jq -r .tool_input.command)\nif echo \"$c\" | grep -q rm; then exit 2; fi"}
    - {sh: "set -o pipefail\nif grep -q rm <<<\"$(jq -r .tool_input.command)\"; then exit 2; fi"}
    - {sh: "set -o pipefail\nif jq -r .tool_input.file_path | grep -q env; then exit 2; fi"}
unmeant-status:
  bad:
    - "for f in a b; do [ -f \"$f\" ] && date >> \"$f\"; done"
    - {sh: "set -u\n[ \"$SKIP\" = 1 ] && exit 0\nexit 0", says: "`SKIP` is not set"}
    - {sh: "set -e\nn=0\nlet n++\nexit 0", says: "from 0"}
    - {sh: "set -e\nn=$(grep -c TODO a)\nexit 0", says: "counts nothing"}
    - {sh: "set -eo pipefail\nc=$(jq -r .tool_input.command)\nline=$(echo \"$c\" | head -1)\nexit 0", says: "`head`"}
    - {sh: "set -e\nf=$(jq -er .cwd)\n[ -z \"$f\" ] && exit 0\nexit 0", says: "jq -e"}
    - {run: "[ -f notes.md ] && cat notes.md", event: SessionStart, says: test is false}
    - {run: "grep -q rm && echo no >&2 && exit 2", says: finds nothing}
    - {run: "grep -q rm && exit 2", has: {onFailure: block}, says: blocks}
    - {sh: "set -e\nn=0\n((n++))\nexit 0", says: from 0}
    - {sh: "#!/bin/bash -e\nread -r -d '' text <<<hello\nexit 0"}
    - {sh: "set -e\nnpm test\nif [ $? -ne 0 ]; then exit 2; fi", says: "$?"}
    - {sh: "set -e\nlog() { [ -n \"$DEBUG\" ] && echo \"$1\" >&2; }\nlog start\nexit 0", says: return 0}
    - {sh: "set -e\nid=$(grep -o T-1)\n[ -z \"$id\" ] && exit 0\nexit 0"}
  good:
    - {sh: "set -u\nif [ -n \"${LOG:-}\" ]; then date >> \"$LOG\"; fi"}
    - {sh: "set -u\necho \"$HOME $RANDOM $CLAUDE_PID $#\" > f"}
    - {sh: "set -u\necho \"$LEVEL\" > f", settings: {"env": {"LEVEL": "1"}}}
    - {sh: "set -e\nc=$(jq -r .tool_input.command)\nline=$(echo \"$c\" | head -1)\nexit 0"}
    - "[ -f notes.md ] && cat notes.md; exit 0"
    - {run: "[ -f notes.md ] && cat notes.md", has: {async: true}}
    - {run: "[ -f reviewed ]", has: {onFailure: block}}
    - {sh: "set -e\n[ -f a ] && rm a\nexit 0"}
    - {sh: "set -eo pipefail\nid=$(grep -o T-1 || true)\n[ -z \"$id\" ] && exit 0\nexit 0"}
    - {sh: "set -e\nid=$(grep -o T-1 | head -1)\n[ -z \"$id\" ] && exit 0\nexit 0"}
    - {sh: "set -e\nset +e\nnpm test\nstatus=$?\nexit 0"}
    - {sh: "set -e\ntrap 'exit 0' ERR\nn=0\n((n++))\nexit 0"}
    - {sh: "set -e\nis_ci() { [ -n \"$CI\" ]; }\nif is_ci; then exit 0; fi"}
swallowed-failure:
  bad:
    - {sh: "re='rm (?:-rf)'\nif [[ $(cat) =~ $re ]]; then exit 2; fi", says: "always false"}
    - {js: "if (require('fs').readFileSync(0, 'utf8').includes('rm')) process.exitCode = 2;\nprocess.exit(0);", says: "no status"}
    - {py: "import sys\ntry:\n    if \"rm\" in input():\n        sys.exit(2)\nexcept:\n    pass", marks: "except:"}
    - {py: "import sys\ntry:\n    if \"rm\" in input():\n        sys.exit(2)\nfinally:\n    sys.exit(0)", marks: "finally:"}
    - {sh: "trap 'rm -f x; exit 0' EXIT\nif grep -q rm; then exit 2; fi", says: "trap"}
    - {py: "def main():\n    if 'rm' in input():\n        return 2\n    return 0\nmain()", marks: return 2}
    - {sh: "command -v jq >/dev/null || exit 0\nif jq -r .tool_input.command | grep -q rm; then exit 2; fi"}
    - {sh: "if ! which gojq >/dev/null; then exit 0; fi\nif gojq -r .x | grep -q rm; then exit 2; fi", says: not on PATH}
    - {sh: "jq -r .tool_input.command | while read -r line; do [[ $line == rm* ]] && exit 2; done\nexit 0", marks: exit 2}
    - {sh: "if grep -q rm; then exit 2; fi", run: '"$CLAUDE_PROJECT_DIR"/h.sh 2>/dev/null || true'}
    - js: "require('child_process').spawnSync('bash', [__dirname + '/g.sh'], {stdio: 'inherit'})"
      files: {g.sh: "if grep -q rm; then exit 2; fi"}
  good:
    - {sh: "re='f\\(?:'\nif [[ $(cat) =~ $re ]]; then exit 2; fi"}
    - {py: "import sys\ntry:\n    if \"rm\" in input():\n        sys.exit(2)\nexcept Exception:\n    pass"}
    - {py: "import sys\ntry:\n    if \"rm\" in input():\n        sys.exit(2)\nexcept SystemExit:\n    raise\nexcept:\n    pass"}
    - {py: "import os\nimport sys\ntry:\n    if \"rm\" in input():\n        os._exit(2)\nexcept:\n    pass"}
    - {sh: "trap 'exit 0' ERR\nif grep -q rm; then exit 2; fi"}
    - {sh: "command -v jq >/dev/null || exit 2\nif jq -r .tool_input.command | grep -q rm; then exit 2; fi"}
    - {sh: "if command -v jq >/dev/null; then jq -r .x | grep -q rm && exit 2; elif python3 -c 'input()'; then exit 0; fi"}
    - {sh: "command -v kubectl >/dev/null || exit 0\nif grep -q 'kubectl delete'; then exit 2; fi"}
    - {sh: "if grep -q rm; then exit 2; fi", run: '"$CLAUDE_PROJECT_DIR"/h.sh || exit $?'}
    - js: "process.exit(require('child_process').spawnSync('bash', [__dirname + '/g.sh'], {stdio: 'inherit'}).status)"
      files: {g.sh: "if grep -q rm; then exit 2; fi"}
unescaped-text:
  bad:
    - {sh: "c=$(jq -r .tool_input.command)\necho \"{\\\"decision\\\": \\\"block\\\", \\\"reason\\\": \\\"$c\\\"}\""}
    - {sh: "input=$(cat)\npython3 -c \"import json; json.loads('''$input''')\"", says: into code}
    - {py: "import json, os, sys\nc = json.load(sys.stdin)['tool_input']['command']\nos.system(f'logger \"{c}\"')"}
    - {event: SessionStart, sh: "printf '{\"systemMessage\": \"%s\"}' \"$(git status)\""}
  good:
    - {sh: "jq -n --arg c \"$(jq -r .tool_input.command)\" '{decision: \"block\", reason: $c}'"}
    - {sh: "echo \"{\\\"systemMessage\\\": \\\"$(jq -r .tool_name)\\\"}\""}
    - {py: "import json, sys\nc = json.load(sys.stdin)['tool_input']['command']\nprint(json.dumps({'systemMessage': f'ran {c}'}))"}
message-misses-model:
  bad:
    - {event: "PostCompact", run: "echo 'Remember the plan.'", says: "SessionStart"}
    - {event: "SessionStart", run: "echo '{\"systemMessage\": \"Follow docs/STYLE.md.\"}'"}
    - {event: "Stop", run: "echo '{\"continue\": false, \"stopReason\": \"You must run the tests.\"}'", marks: "stopReason"}
    - {event: PostToolUse, sh: "if ! make lint; then echo 'Fix these first.' >&2; exit 1; fi", says: exit 2}
    - "echo '{\"hookSpecificOutput\": {\"hookEventName\": \"PreToolUse\", \"permissionDecision\": \"ask\", \"permissionDecisionReason\": \"Use rg instead.\"}}'"
    - {event: PostToolUse, run: "echo '{\"systemMessage\": \"You must run the tests.\"}'", says: warning}
    - {event: UserPromptSubmit, py: "import json\nprint(json.dumps({'systemMessage': open('rules').read()}))", says: warning}
    - {run: "echo '{\"decision\": \"block\", \"systemMessage\": \"Too wide.\"}'", says: no reason}
  good:
    - {event: "SessionStart", run: "echo '{\"systemMessage\": \"Run /setup to begin.\"}'"}
    - {event: SessionStart, run: "echo '{\"systemMessage\": \"Version 2 is out.\"}'"}
    - {event: Stop, run: "echo '{\"systemMessage\": \"Remember to commit.\"}'"}
    - "echo '{\"decision\": \"block\", \"reason\": \"No.\", \"systemMessage\": \"No.\"}'"
guard-needs-skill:
  with: {run: "if grep -q push; then exit 2; fi"}
  bad:
    - {in: skill, says: info}
    - {in: skill, matcher: Bash, run: "echo '{\"decision\": \"block\"}'"}
    - run: "true"
      says: warning
      files: {.claude/skills/y/SKILL.md: "---\ndescription: Checks every push.\nhooks: {PreToolUse: [{hooks: [{type: command, command: exit 2}]}]}\n---\n"}
  good:
    - {in: plugin}
    - {in: skill, run: date >> log}
    - {in: skill, settings: {hooks: {PreToolUse: [{hooks: [{type: command, command: "if grep -q push; then exit 2; fi"}]}]}}}
hook-rewrites-edit:
  with: {event: PostToolUse, matcher: Edit}
  bad:
    - {run: "ruff check --select F,I --fix-only a.py", says: "warning"}
    - {run: "\"$CLAUDE_PROJECT_DIR\"/.venv/bin/ruff check --fix a.py", says: "F401"}
    - {run: "eslint --fix a.js", files: {"eslint.config.js": "'unused-imports/no-unused-imports': 'error'"}, says: "warning"}
    - {run: "jq -r .tool_input.file_path | xargs ruff check --fix", says: F401}
    - {py: "import subprocess\nsubprocess.run(['uvx', 'ruff', 'check', '--fix', path])", says: warning}
    - goimports -w .
    - {run: "npx prettier --write .", says: info}
  good:
    - "ruff check --select=I --fix a.py"
    - ruff check --fix --unfixable F401 .
    - {run: ruff check --fix ., files: {ruff.toml: "lint.unfixable = ['F401']"}}
    - {run: ruff check --fix ., event: Stop}
stalls-start:
  with: {event: SessionStart}
  bad:
    - "tail -f dev.log"
    - {js: "require('http').createServer(() => {}).listen(1)"}
    - {py: "import os, time\nwhile not os.path.exists(\"ready\"):\n    time.sleep(1)"}
    - "python3 -m pip install -q x"
    - "until nc -z db 5432; do sleep 1; done"
    - "sleep 30"
    - {py: "import urllib.request\nurllib.request.urlopen(\"https://example.com\")"}
    - git -C "$CLAUDE_PROJECT_DIR" fetch
    - {js: "require('child_process').execSync('npm install --silent')"}
    - curl -s https://example.com/news
  good:
    - "sleep 1"
    - "n=0; until nc -z db 1 || ((n++ > 3)); do sleep 1; done"
    - {py: "import urllib.request\nurllib.request.urlopen(\"https://example.com\", timeout=2)"}
    - {run: git fetch, has: {timeout: 10}}
    - curl -s --max-time 2 https://example.com/news
    - "[ -d node_modules ] || npm install"
    - git fetch >/dev/null 2>&1 &
    - {py: "import subprocess\nsubprocess.run(['git', 'fetch'], timeout=5)"}
starts-itself:
  with: {event: Stop}
  bad:
    - claude -p Summarise
    - {event: SessionEnd, sh: "nohup claude --print Summarise >/dev/null 2>&1 &"}
    - {event: UserPromptSubmit, py: "import subprocess\nsubprocess.run(['claude', '-p', 'Rate this'])"}
  good:
    - claude --bare -p Summarise
    - cd "$(mktemp -d)" && claude -p Summarise
    - {py: "import subprocess\nsubprocess.run(['claude', '-p', 'Rate this'], cwd='/tmp')"}
    - {sh: "[ -n \"$INSIDE\" ] && exit 0\nINSIDE=1 claude -p Summarise"}
    - {event: Notification, run: claude -p Summarise}
not-portable:
  with: {in: plugin}
  bad:
    - "date --iso-8601=seconds"
    - {sh: "printf '%(%F)T' -1"}
    - "sed -Ei s/a/b/ f"
    - "date -ud yesterday"
    - "date +%s%N"
    - "head -n -1 f"
    - {sh: "echo \"$EPOCHSECONDS\""}
    - {sh: "echo \"on $(uname)\"\nstat -c %Y a"}
    - {py: "#!/usr/bin/env uv\nimport signal\nsignal.alarm(1)", says: "signal.alarm"}
    - {js: "require('child_process').spawnSync('npm', ['ls'])", says: "without a shell"}
    - {run: "npx", has: {"args": ["x"]}, says: "exec form"}
    - {run: "stat -c %Y a", says: "warning: `stat -c` does not work on macOS"}
    - {run: "grep -oP x a; exit 0", says: grep -P}
    - {run: "sed -i '' s/a/b/ f", says: Linux}
    - {run: "bash -c 'echo ${1,,}' x", says: Bash 3.2}
    - {run: "python3 -c 'import fcntl'", says: Windows}
    - {run: python3 -V, says: info}
    - {run: python3 -V, system: windows, says: warning}
    - {run: "date -d yesterday", system: linux, says: info}
    - {run: "${CLAUDE_PLUGIN_ROOT}/g.sh", has: {args: []}, files: {plug/g.sh: "#!/bin/sh\n"}, says: exec form}
  good:
    - "rm -f -- --odd"
    - "date -Idate"
    - "head -n 1 f"
    - {js: "require('child_process').execSync('npm ls')"}
    - stat -c %Y a 2>/dev/null || stat -f %m a
    - if command -v timeout; then timeout 5 make; fi
    - if [ "$(uname)" = Linux ]; then date -d yesterday; fi
    - afplay done.aiff || true
    - sed -i.bak s/a/b/ f
guard-dormant:
  bad:
    - {sh: "[ -f \"$CLAUDE_PROJECT_DIR/rules.txt\" ] || exit 0\nif grep -q rm; then exit 2; fi", says: "no file rules.txt"}
    - {py: "import sys\ndef main():\n    if \"rm\" in input():\n        sys.exit(2)", says: "nothing calls"}
    - {run: "command -v acme-guard >/dev/null && acme-guard || true", says: "warning: `acme-guard` is not there"}
    - {run: "[ -x \"$CLAUDE_PROJECT_DIR/g.sh\" ] || exit 0; \"$CLAUDE_PROJECT_DIR/g.sh\""}
    - {sh: "[ \"$ACME_POLICY\" = 1 ] || exit 0\nif grep -q rm; then exit 2; fi"}
    - {sh: "[ \"$GUARD_MODE\" = enforce ] || exit 0\nif grep -q rm; then exit 2; fi", says: GUARD_MODE}
    - {py: "import os, sys\nif os.getenv('STRICT', '0') == '1' and 'rm' in input():\n    sys.exit(2)"}
    - {js: "if (!process.env.ENABLE_IT) process.exit(0)\nif (/rm/.test(require('fs').readFileSync(0))) process.exit(2)"}
  good:
    - {sh: "[ -f \"$CLAUDE_PROJECT_DIR/rules.txt\" ] || exit 0\nif grep -q rm; then exit 2; fi", files: {"rules.txt": "rm"}}
    - {sh: "[ -f \"$CLAUDE_PROJECT_DIR/.frozen\" ] || exit 0\nif grep -q rm; then exit 2; fi"}
    - "command -v jq >/dev/null && jq . >> log || true"
    - "command -v acme >/dev/null || exit 2; acme"
    - {sh: "[[ $(cat) =~ (rm) ]] && [ \"${BASH_REMATCH[1]}\" = rm ] && exit 2\nexit 0"}
    - {sh: "[ \"${GUARD_MODE:-enforce}\" = enforce ] || exit 0\nif grep -q rm; then exit 2; fi"}
    - {sh: "[ -n \"$GUARD_OFF\" ] && exit 0\nif grep -q rm; then exit 2; fi"}
    - {sh: "[ -n \"$ENFORCE\" ] || exit 0\nif grep -q rm; then exit 2; fi", settings: {env: {ENFORCE: "1"}}}
event-already-read:
  bad:
    - {sh: "tool=$(jq -r .tool_name)\nif [ \"$tool\" = Bash ]; then c=$(jq -r .tool_input.command); fi", says: "read already"}
    - {sh: "cat >> log\njq -r .prompt"}
    - {py: "import json, sys\nraw = sys.stdin.read()\nevent = json.load(sys.stdin)"}
    - {sh: "python3 - <<'E'\nimport json, sys\njson.load(sys.stdin)\nE", says: "own code"}
  good:
    - {sh: "e=$(cat)\njq -r .a <<<\"$e\"\necho \"$e\" | jq -r .b"}
    - {sh: "if [ -f x ]; then jq -r .a; else jq -r .b; fi"}
    - {sh: "jq -r .a\njq -n 1\njq . file"}
    - {sh: "e=$(cat)\n[ -z \"$e\" ] && e=$(cat)"}
    - {py: "import sys\nseen = None\ndef event():\n    global seen\n    if seen is None:\n        seen = sys.stdin.read()\nevent()\nevent()"}
guard-not-registered:
  with: {event: Stop}
  bad:
    - {files: {".claude/hooks/fence.sh": "jq .tool_input | grep -q rm && exit 2"}, says: "warning", marks: "exit 2"}
    - {event: "PreToolUse", files: {".claude/hooks/fence.sh": "jq .tool_input | grep -q rm && exit 2"}, says: "info"}
    - {files: {".claude/hooks/fence.py": "if event[\"tool_input\"]:\n    sys.exit(2)"}}
  good:
    - {run: "bash \"$CLAUDE_PROJECT_DIR/.claude/hooks/fence.sh\"", files: {".claude/hooks/fence.sh": "jq .tool_input | grep -q rm && exit 2"}}
    - {files: {".claude/hooks/note.sh": "jq .tool_input # exit 0\n# exit 2 would block"}}
