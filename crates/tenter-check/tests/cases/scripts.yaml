unknown-input-field:
  with: {matcher: Bash}
  bad:
    - {run: jq -r .command, says: tool_input.command, marks: command}
    - {sh: "input=$(cat)\necho \"$input\" | jq -r '.tool_input.file_path // empty'"}
    - {py: "import json, sys\nd = json.load(sys.stdin)\nd.get('tool', {})"}
    - {event: UserPromptSubmit, py: "import json, sys\njson.loads(sys.stdin.read())['user_prompt']", says: "`prompt`"}
    - js: "let s = ''; process.stdin.on('data', c => s += c); process.stdin.on('end', () => { const { toolInput } = JSON.parse(s) })"
    - js: |
        const read = () => new Promise(done => { let s = ''; process.stdin.on('data', c => { s += c }).on('end', () => done(s)) })
        async function main() { const event = JSON.parse(await read()); return event.tool_response }
        main()
  good:
    - {js: "const e = JSON.parse(require(\"fs\").readFileSync(0, \"utf8\"));\nif (e.success !== false) process.exit(0);"}
    - {py: "import json, sys\nd = json.load(sys.stdin)\nd['seen'] = 1\nlog(d['seen'])"}
    - jq -r '.tool_input.command // .command'
    - jq -r .version package.json
    - curl -s "$URL" | jq .data
    - {py: "import json, sys\nd = json.load(sys.stdin)\nd.get('tool_input') or d.get('input')\nd.items()"}
exit-1-as-block:
  bad:
    - {sh: "c=$(jq -r .tool_input.command)\nif [[ $c == *npm* ]]; then echo \"Use pnpm install\" >&2; exit 1; fi"}
    - {sh: "c=$(jq -r .tool_input.command)\ncase $c in *lock*) echo \"Edit package.json\" >&2; exit 1;; esac"}
    - {sh: "c=$(jq -r .tool_input.command)\necho \"$c\" | grep -q pip && echo \"No pip install\" >&2 && exit 1"}
    - {sh: "c=$(jq -r .tool_input.command)\nif [[ $c =~ commit ]]; then [[ $c =~ T-1 ]] || { echo \"Ticket missing\" >&2; exit 1; }; fi"}
    - {py: "import json, os, sys\nd = json.load(sys.stdin)\nif \"pip\" in d[\"tool_input\"][\"command\"]:\n    sys.exit(\"No pip install\")"}
    - {sh: "if [ \"$(git branch --show-current)\" = main ]; then echo \"Make a branch first\" >&2; exit 1; fi"}
    - {py: "import json, os, sys\nd = json.load(sys.stdin)\ntry:\n    check(d)\nexcept ValueError as e:\n    sys.exit(f\"Blocked: {e}\")"}
    - {sh: "rc=0\nif grep -q rm; then rc=1; fi\nexit $rc"}
    - {py: "import sys\nclass Guard:\n    def run(self):\n        if 'rm' in input():\n            self.refuse()\n    def refuse(self):\n        sys.exit(1)\nGuard().run()"}
    - {run: "jq -r .tool_input.command | grep -q 'rm -rf' && exit 1", fixed: exit 2}
    - {sh: "die() { echo \"$1\" >&2; exit 1; }\nc=$(jq -r .tool_input.command)\n[[ $c == *sudo* ]] && die 'no sudo'"}
    - {sh: "NO=1\nif grep -q .env; then exit $NO; fi"}
    - py: |
        import json, sys
        def main():
            if "rm" in json.load(sys.stdin)["tool_input"]["command"]:
                print("no", file=sys.stderr)
                return 1
            return 0
        if __name__ == "__main__":
            sys.exit(main())
    - {py: "import sys\nif 'rm' in sys.stdin.read():\n    sys.exit('Blocked: rm')"}
    - {js: "if (/rm/.test(require('fs').readFileSync(0, 'utf8'))) { process.exitCode = 1 }"}
    - {js: "if (process.argv[9]) throw new Error('this is forbidden')", run: 'node "$CLAUDE_PROJECT_DIR/h.js" "$X"'}
    - run: 'uv run "$CLAUDE_PROJECT_DIR/h.py"'
      py: "import sys\nfrom util import refuse\nif 'rm' in input():\n    refuse()"
      files: {util/__init__.py: "import sys\ndef refuse():\n    sys.exit(1)"}
    - {event: Stop, run: "npm test >&2 || { echo 'Tests must pass' >&2; exit 1; }"}
  good:
    - {sh: "c=$(jq -r .tool_input.command)\n[ -n \"$c\" ] || { echo \"no command in input\" >&2; exit 1; }"}
    - {sh: "c=$(jq -r .tool_input.command)\nif [ \"$c\" = null ]; then echo \"command is missing\" >&2; exit 1; fi"}
    - {sh: "if ! cat | jq empty; then echo \"bad JSON\" >&2; exit 1; fi"}
    - {py: "import json, os, sys\nd = json.load(sys.stdin)\nt, c = d[\"tool_name\"], d[\"tool_input\"]\nif t != \"Bash\" or not c:\n    sys.exit(1)"}
    - {js: "const run = spawnSync(x, {input: require('fs').readFileSync(0)}); if (run.error||run.signal) process.exit(1)"}
    - "command -v jq >/dev/null || { echo 'jq is required' >&2; exit 1; }"
    - cd "$CLAUDE_PROJECT_DIR" || exit 1
    - {py: "import json, sys\ntry:\n    d = json.load(sys.stdin)\nexcept ValueError:\n    sys.exit(1)\nif not d:\n    sys.exit(1)"}
    - {js: "async function main() {}\nmain().catch(e => { console.error(e); process.exit(1) })"}
    - {run: grep -q rm && exit 1, has: {onFailure: block}}
    - {sh: "ok() { grep -q rm && return 1; return 0; }\nok || { echo no >&2; exit 2; }"}
    - {sh: "grep -q rm && exit 1", run: '"$CLAUDE_PROJECT_DIR"/h.sh || exit 2'}
reason-on-stdout:
  bad:
    - {sh: "cat | grep -q rm || exit 0\necho no\nexit 2"}
    - {run: "grep -q rm && { echo 'use trash'; exit 2; }", marks: "echo 'use trash'"}
    - "grep -q rm && echo 'use trash' && exit 2"
    - {py: "import sys\nif input():\n    print('no')\n    sys.exit(2)"}
    - {js: "console.log('no'); process.exit(2)"}
    - exit 2
  good:
    - "grep -q rm && echo no >&2 && exit 2"
    - "echo >&2 no; exit 2"
    - npm test || exit 2
    - {sh: "exec >&2\necho no; exit 2"}
    - {sh: "cat <<EOF >&2\nno\nEOF\nexit 2"}
    - {py: "import sys, logging\nlogging.error('no')\nsys.exit(2)"}
    - "echo '{\"decision\": \"block\", \"reason\": \"no\"}'; exit 2"
cannot-block:
  bad:
    - {run: exit 2, has: {async: true}}
    - {event: SessionStart, py: "import json\nprint(json.dumps({'decision': 'block'}))"}
    - {event: PermissionRequest, js: process.exit(2)}
    - {event: PostToolUse, run: "grep -q .env && { echo 'Blocked: .env' >&2; exit 2; }"}
  good:
    - {event: PostToolUse, run: "lint >&2 || exit 2"}
    - {run: exit 2, has: {asyncRewake: true}}
    - {event: SessionStart, sh: 'case $(jq -r .hook_event_name) in PreToolUse) exit 2;; esac'}
if-trusted-as-guard:
  with: {has: {if: Bash(git push *)}}
  bad:
    - echo no >&2; exit 2
    - {py: "import json\nprint(json.dumps({'decision': 'block', 'reason': 'no'}))"}
    - {js: "function no() { process.exit(2) }\nno()"}
  good: [grep -q push && exit 2, {run: exit 2, has: {if: Edit(*.sql)}}, npm test || exit 2]
guard-fails-open:
  bad: [exit 2, {py: "import sys\nsys.exit(2)"}, "echo '{\"decision\": \"block\"}'"]
  good: [{run: exit 2, has: {onFailure: continue}}, date >> log]
coverage-gap:
  with: {run: exit 2}
  bad: [{matcher: Edit|Write, says: Bash}, {matcher: Bash, says: PowerShell}, {matcher: Write, says: Edit}]
  good: [{}, {matcher: Bash|PowerShell}, {matcher: Edit, run: date}]
output-shape:
  bad:
    - {py: "import os\nif os.getenv(\"HOST\") == \"claude\":\n    print('{\"decision\": \"ask\"}')"}
    - {run: "jq 'if (.tool_input.command|test(\"rm\")) then {hookSpecificOutput: {permissionDecision: \"deny\"}} else empty end'"}
    - {run: "jq 'if .cwd then empty elif .cwd | not then if .cwd then {decision: \"deny\"} else {} end else empty end'"}
    - "echo '{\"permission\": \"deny\"}'"
    - {run: "jq -n --arg r \"$R\" '{hookSpecificOutput: {permissionDecision: \"deny\", permissionDecisionReason: $r}}'", says: hookEventName}
    - {sh: "cat <<EOF\n{\"decision\": \"deny\", \"reason\": \"$why\"}\nEOF"}
    - {py: "import json\ndef say(reason=None):\n    print(json.dumps({'decision': 'block', 'reason': reason}))\nsay()", says: "is null"}
    - {py: "import json, sys\nout = {}\nout['permissionDecision'] = 'deny'\njson.dump(out, sys.stdout)", says: top level}
    - {py: "print({'decision': 'block'})"}
    - {js: "const say = o => process.stdout.write(JSON.stringify(o)); say({continue: 'false'})"}
    - {event: PostToolUse, js: "console.log(JSON.stringify({hookSpecificOutput: {hookEventName: 'PreToolUse'}}))"}
    - run: 'npx tsx "$CLAUDE_PROJECT_DIR/a.ts"'
      files: {a.ts: "function say(d: string): void { console.log(JSON.stringify({decision: d} as Out)) }\nsay('allow')"}
    - "printf '{\"additionalContext\": %s}' \"$json\""
  good:
    - {js: "if (process.env.NOTES_CODEX_HOOK === \"1\") console.log('{\"decision\": \"ask\"}')"}
    - {py: "import os\nMODE = os.getenv(\"X\")\nif MODE == \"gemini\":\n    print('{\"decision\": \"ask\"}')"}
    - {sh: "case \"$AGENT\" in cursor) echo '{\"decision\": \"ask\"}';; *) exit 0;; esac"}
    - {js: "switch (process.env.PLATFORM) { case \"claude\": break; default: console.log('{\"decision\": \"ask\"}') }"}
    - {event: SessionStart, sh: "if [ -n \"$CLAUDE_PROJECT_DIR\" ] && [ -z \"${COPILOT_CLI:-}\" ]; then echo '{}'; else echo '{\"additionalContext\": \"x\"}'; fi"}
    - {event: SessionStart, py: "import json, os\nif os.environ.get('CURSOR_PLUGIN_ROOT') is not None:\n    print(json.dumps({'additionalContext': 'x'}))"}
    - {run: "jq 'if .cwd then {a: 1} else {a: 2} end | {continue: true}'"}
    - {py: "import json\ndef say(reason=None):\n    out = {'decision': 'block'}\n    if reason:\n        out['reason'] = reason\n    print(json.dumps(out))\nsay()"}
    - {py: "import json\nout = {'hookSpecificOutput': {}}\nout['hookSpecificOutput']['hookEventName'] = 'PreToolUse'\nprint(json.dumps(out))"}
    - {js: "console.log(JSON.stringify({hookSpecificOutput: {...base, permissionDecision: d}, reason: undefined}))"}
    - "echo \"{\\\"continue\\\": $go}\""
    - "echo '{\"decision\": \"deny\"}' >> log"
output-not-one-object:
  bad:
    - {run: "if cat | grep rm; then echo '{\"decision\": \"block\"}'; fi", marks: "grep rm"}
    - {run: "grep -E rm && echo '{\"decision\": \"block\"}'"}
    - {run: "echo Checking; echo '{\"continue\": true}'", marks: echo Checking}
    - {py: "import json\nprint(json.dumps({'continue': True}))\nprint('done')"}
    - {js: "if (x) console.log(JSON.stringify({decision: 'block'})); console.log('{}')"}
    - "echo 'Result: {\"decision\": \"block\"}'"
  good:
    - {run: "grep -Eq rm && echo '{\"decision\": \"block\"}'"}
    - {run: "cat | grep rm >/dev/null && echo '{\"decision\": \"block\"}'"}
    - {run: "grep ls || echo '{\"decision\": \"block\"}'"}
    - {run: "if ! cat | grep ls; then echo '{\"decision\": \"block\"}'; fi"}
    - "echo Checking >&2; echo '{\"continue\": true}'"
    - "if x; then echo '{\"continue\": false}'; exit 0; fi; echo '{}'"
    - {py: "if a:\n    print('{\"continue\": true}')\nif not a:\n    print('{}')"}
    - {py: "try:\n    work()\n    print('{\"continue\": true}')\nexcept OSError:\n    print('{}')"}
    - {sh: "say() { echo '{\"continue\": true}'; }\nx=$(say)\necho '{}'"}
output-unseen:
  with: {event: PostToolUse}
  bad:
    - {run: "printf '\\a' > /dev/tty", says: "no terminal"}
    - {event: "UserPromptSubmit", run: "echo 'Use the planning skill.' >&2", says: "to stdout"}
    - {run: echo 'Run the tests', says: additionalContext}
    - {py: "print(f'Formatted {path}')"}
    - {js: "console.error('Warning: large file')"}
    - {run: echo no > /dev/stderr; exit 2, fixed: "echo no >&2;"}
    - {event: SessionEnd, run: "echo '{\"systemMessage\": \"Bye\"}'"}
  good:
    - {py: "import sys\nif sys.stdin.isatty():\n    print(\"Give me an event.\")"}
    - {event: SessionStart, run: echo 'Use tabs'}
    - echo done >> log
    - echo "$x" | prettier
    - echo debug >&2
    - "echo '{'; echo '\"systemMessage\": \"a\"'; echo '}'"
    - x=$(echo hello >/dev/stdout)
output-over-cap:
  with: {event: SessionStart}
  bad:
    - echo '<LONG>'
    - {py: "import json\nprint(json.dumps({'hookSpecificOutput': {'hookEventName': 'SessionStart', 'additionalContext': '<LONG>'}}))"}
    - {run: cat "$CLAUDE_PROJECT_DIR/notes.md", files: {notes.md: <LONG>}}
  good: [echo short, echo '<LONG>' > file, {run: cat "$CLAUDE_PROJECT_DIR/notes.md", files: {notes.md: short}}]
allow-by-default:
  with: {matcher: Bash}
  bad:
    - "echo '{\"decision\": \"approve\"}'"
    - "if grep -q rm; then echo '{\"decision\": \"block\"}'; else echo '{\"decision\": \"approve\"}'; fi"
    - py: |
        import json, sys
        def answer(decision):
            print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": decision}}))
            sys.exit(0)
        if "rm" in sys.stdin.read():
            answer("deny")
        answer("allow")
    - {js: "if (require('fs').readFileSync(0).includes('rm')) process.exit(2); console.log(JSON.stringify({decision: 'approve'}))"}
  good:
    - "grep -q 'npm test' && echo '{\"decision\": \"approve\"}'"
    - "grep -q 'npm test' || exit 0; echo '{\"decision\": \"approve\"}'"
    - {matcher: Read, run: "echo '{\"decision\": \"approve\"}'"}
partial-updated-input:
  with: {matcher: Bash}
  bad:
    - {run: "jq '{hookSpecificOutput: {hookEventName: \"PreToolUse\", updatedInput: {command: (\"nice \" + .tool_input.command)}}}'", says: timeout}
    - {matcher: Write, py: "import json\nprint(json.dumps({'hookSpecificOutput': {'updatedInput': {'file_path': p}}}))", says: error}
    - {js: "console.log(JSON.stringify({hookSpecificOutput: {updatedInput: {command}}}))"}
  good:
    - "jq '{hookSpecificOutput: {hookEventName: \"PreToolUse\", updatedInput: (.tool_input + {command: \"x\"})}}'"
    - {js: "console.log(JSON.stringify({hookSpecificOutput: {updatedInput: {...input, command}}}))"}
    - {py: "import json\nprint(json.dumps({'hookSpecificOutput': {'updatedInput': {**old, 'command': c}}}))"}
stop-loop:
  with: {event: Stop}
  bad:
    - {sh: "active=$(jq -r '.stop_hook_active // false')\n[ \"$active\" = True ] && exit 0\nexit 2", says: never has this value}
    - {py: "import json, sys\nif json.load(sys.stdin).get('stop_hook_active') != 'true':\n    sys.exit(2)", says: never has this value}
    - {js: "work() // stop_hook_active\nprocess.exit(2)"}
    - {sh: "jq -c '{stop_hook_active}' >> log\nnpm test >&2 || exit 2"}
    - {py: "import json, os, sys\nd = json.load(sys.stdin)\nactive = d.get(\"stop_hook_active\")\nif work():\n    sys.exit(2)"}
    - {sh: "[ \"$stop_hook_active\" = true ] && exit 0\nexit 2"}
    - {sh: "echo '{\"hookSpecificOutput\": {\"hookEventName\": \"Stop\", \"additionalContext\": \"more\"}}'", says: "adds context"}
    - npm test >&2 || exit 2
    - {py: "import json\n# stop_hook_active\nprint(json.dumps({'decision': 'block', 'reason': 'more'}))"}
    - {event: SubagentStop, js: "if (!done()) process.exit(2)"}
  good:
    - {sh: "active=$(python3 -c 'import json, sys; print(json.load(sys.stdin).get(\"stop_hook_active\"))')\n[ \"$active\" = True ] && exit 0\nexit 2"}
    - {sh: "m=/tmp/done-$(jq -r .session_id)\n[ -f \"$m\" ] && exit 0\ntouch \"$m\"; exit 2"}
    - {py: "import json, os, sys\nd = json.load(sys.stdin)\nm = \"/tmp/done\"\nif not os.path.exists(m):\n    open(m, \"w\")\n    sys.exit(2)"}
    - {sh: "a=$(grep -c \"stop_hook_active.:true\")\nb=$a\n[ \"$b\" = 1 ] || exit 2"}
    - {sh: "jq 'if .stop_hook_active then empty else {decision: \"block\", reason: \"x\"} end'"}
    - {py: "import json, os, sys\nd = json.load(sys.stdin)\ndef main(active):\n    active or sys.exit(2)\nmain(d.get(\"stop_hook_active\"))"}
    - {js: "const {stop_hook_active: on} = JSON.parse(require('fs').readFileSync(0)); if (!on) process.exit(2)"}
    - '[ "$(jq .stop_hook_active)" = true ] || exit 2'
    - date >> log
    - {event: PreToolUse, run: exit 2}
rewrite-race:
  with: {also: &rewrite "echo '{\"hookSpecificOutput\": {\"updatedInput\": {\"command\": \"a\"}}}'"}
  bad:
    - "jq '{hookSpecificOutput: {updatedInput: .tool_input}}'"
    - {py: "import json\nprint(json.dumps({'hookSpecificOutput': {'updatedInput': new}}))"}
    - {in: plugin, matcher: Bash|Edit, settings: {hooks: {PreToolUse: [{matcher: Bash, hooks: [{type: command, command: "jq '{hookSpecificOutput: {updatedInput: .tool_input}}'"}]}]}}}
  good:
    - date >> log
    - *rewrite
    - {in: plugin, matcher: Edit, settings: {hooks: {PreToolUse: [{matcher: Bash, hooks: [{type: command, command: "jq '{hookSpecificOutput: {updatedInput: .tool_input}}'"}]}]}}}
monitor-not-covered:
  with: {matcher: Bash, run: "echo '{\"decision\": \"approve\"}'"}
  bad: [{}, {matcher: ^Bash$, run: *rewrite}, {matcher: "*", has: {if: Bash(ls *)}}]
  good: [{matcher: Bash|Monitor}, exit 2]
permission-race:
  with: {event: PermissionRequest, also: "echo '{\"hookSpecificOutput\": {\"decision\": {\"behavior\": \"allow\"}}}'"}
  bad:
    - {run: "jq 'if .cwd then {hookSpecificOutput: {decision: {behavior: \"deny\"}}} else empty end'"}
    - "sleep 1; echo '{\"hookSpecificOutput\": {\"decision\": {\"behavior\": \"deny\"}}}'"
    - {py: "import json\nif bad():\n    print(json.dumps({'hookSpecificOutput': {'decision': {'behavior': 'deny'}}}))"}
    - {js: "console.log(JSON.stringify({hookSpecificOutput: {decision: {behavior: 'deny'}}}))"}
  good: [notify-send waiting]
