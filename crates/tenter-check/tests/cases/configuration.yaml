config-shape:
  bad:
    - {group: {matcher: {tool: Edit}}, settings: {permissions: {deny: [Bash]}}, says: "1 deny rule"}
    - {files: {.claude/agents/a.md: "---\nhooks:\n  Stop: []\n"}, says: frontmatter}
    - {has: {timeout: "5"}, marks: '"5"'}
    - {files: {.claude/settings.local.json: '{"hooks": {},}'}, says: strict JSON}
    - {files: {../managed/managed-settings.json: "{"}, says: does not start}
    - {files: {.claude/hooks.json: {hooks: {Stop: []}}}, says: does not read}
    - {files: {plug/hooks/hooks.json: "\uFEFF{\"hooks\": {}}"}, fixed: '{"hooks"'}
  good: [{has: {timeout: 0.5}}, {files: {.claude/settings.local.json: "\uFEFF{}\r\n"}}]
plugin-wrapper:
  bad:
    - {files: {plug/hooks/hooks.json: '{"Stop": []}'}, fixed: '{"hooks": {"Stop": []}}'}
    - files: {plug/hooks/hooks.json: {description: d, Stop: [], SessionEnd: []}}
      fixed: "  \"hooks\": {\n    \"Stop\": [],\n    \"SessionEnd\": []\n  }\n}"
    - {files: {plug/hooks/hooks.json: {PreToolUse: [{hooks: [{type: command, command: x}]}]}}, says: whole plugin}
  good: [{in: plugin}, {files: {plug/hooks/hooks.json: {modules: [./a.js]}}}]
unknown-event:
  bad:
    - {event: AfterEdit, says: Edit|Write}
    - {event: pre_tool_use, fixed: '"PreToolUse"'}
    - {event: PreCommit, in: plugin, says: git}
    - {event: SesionStart, in: skill, says: SessionStart}
  good: [{event: Interrupt}]
unknown-field:
  bad:
    - {group: {if: Bash(git *)}, fixed: "\"type\": \"command\",\n            \"if\": \"Bash(git *)\","}
    - {has: {enabled: false}, marks: '"enabled"'}
    - {has: {matcher: Bash}}
    - {has: {timout: 5}, says: timeout}
    - {group: {timeout: 5}}
  good: [{has: {description: d, _comment: c, enabled: true}, group: {id: a, name: b, description: d}}]
type-unsupported:
  bad:
    - {event: SessionStart, has: {type: prompt, prompt: p}, says: prints it}
    - {event: PermissionRequest, has: {type: agent, prompt: p}}
    - {event: Setup, has: {type: http, url: "http://localhost/"}}
  good: [{event: Stop, has: {type: prompt, prompt: p}}]
field-no-effect:
  bad:
    - {has: {once: true}, fixed: "\"true\"\n"}
    - {has: {shell: bash, args: []}, fixed: "\"true\",\n            \"args\""}
    - {has: {async: true, onFailure: block}}
    - {event: Stop, has: {onFailure: block}}
    - {in: agent, has: {once: true}}
  good: [{in: skill, has: {once: true}}, {has: {onFailure: block, shell: bash}}]
needs-version:
  with: {target: 2.1.100}
  bad:
    - {in: plugin, target: 2.1.240, files: {plug/.claude-plugin/plugin.json: {name: x, hooks: ./hooks/hooks.json}}, says: fails to load}
    - {has: {args: []}, says: 2.1.139}
    - {event: MessageDisplay}
    - {matcher: "Edit,Write"}
    - {has: {if: Edit(src/**)}, says: any depth}
  good: [{has: {if: Bash(git *)}}, {has: {onFailure: block}, target: 2.1.295}]
matcher-is-rule:
  bad:
    - {matcher: Bash(git push *), fixed: '"if": "Bash(git push *)"'}
    - {matcher: "Edit|Write(*.ts)", marks: Write(*.ts)}
    - {matcher: "Bash:git", says: test the input in the hook}
    - {matcher: 'Bash\(rm.*\)'}
  good: [{matcher: Task(Create|Update)}, {matcher: Bash(.*)}, {matcher: (Edit|Write)}]
matcher-dead:
  bad:
    - {matcher: Edit|write, marks: write, fixed: Edit|Write}
    - {matcher: "*.ts"}
    - {matcher: Edit Write, fixed: Edit|Write}
    - {matcher: 'tool == "Bash"'}
    - {matcher: 'tool == "Edit" || tool == "Write"', says: every tool}
    - {matcher: ^bash$}
    - {matcher: Bash.}
    - {matcher: '.*\.py$'}
    - {matcher: MultiEdit, says: warning}
    - {matcher: Edit|Wirte, says: Write}
    - {event: SessionStart, matcher: init}
    - {event: PreModelSwitch, matcher: opus}
  good:
    - {matcher: Edit|MultiEdit|Task|apply_patch}
    - {matcher: .*github.*}
    - {matcher: mcp__a__b}
    - {event: Notification, matcher: anything_new}
matcher-mcp-prefix:
  bad:
    - {matcher: mcp__github, fixed: mcp__github__.*}
    - {matcher: Bash|mcp__ticket-desk__, says: 2.1.195}
    - {matcher: ^mcp__db$}
  good: [{matcher: mcp__db__.*}, {matcher: mcp__db__query}, {matcher: mcp__db.*}]
matcher-plugin-scope:
  with: {in: plugin, files: {plug/.mcp.json: {db: {command: x}}, plug/agents/critic.md: ""}}
  bad:
    - {matcher: mcp__db__.*, fixed: mcp__plugin_plug_db__.*}
    - {has: {if: mcp__db__query}}
    - {has: {type: mcp_tool, server: db, tool: t}, fixed: "plugin:plug:db"}
    - {event: SubagentStop, matcher: critic}
  good: [{matcher: mcp__plugin_plug_db__.*}, {matcher: mcp__github__.*}]
matcher-ignored:
  bad:
    - {event: UserPromptSubmit, matcher: deploy, fixed: "{\n        \"hooks\""}
    - {event: Stop, matcher: Edit|Write}
    - {event: CwdChanged, matcher: src/.*}
  good: [{event: Stop, matcher: .*}, {event: Stop, matcher: "*"}, {event: SessionStart, matcher: startup}]
matcher-overreach:
  bad: [{matcher: Edit.*, says: NotebookEdit}, {matcher: Write|mcp__.*}, {matcher: (Read)}]
  good: [{matcher: Edit|Write}, {matcher: ^Edit$}, {matcher: Glob|mcp__.*}, {matcher: .*}]
if-multiple-rules:
  bad:
    - {has: {if: Bash(git commit *|git push *)}, fixed: '"Bash(git push *)"'}
    - {has: {if: Edit(*.ts|*.js)}}
    - {has: {if: Edit(*.sql)|Write(*.sql)}, fixed: "\"Edit(*.sql)\"\n          },\n          {"}
    - {has: {if: Bash(git *) && Bash(* main)}}
    - {has: {if: "Bash(a *), Bash(b *)"}}
    - {has: {if: Edit|Write}}
  good: [{has: {if: Bash(cat * | sh)}}, {has: {if: Bash(curl *|sh)}}, {has: {if: "Bash(echo a, b)"}}]
if-never-runs:
  bad:
    - {event: Stop, has: {if: Bash(git *)}}
    - {matcher: Edit|Write, has: {if: Bash(git *)}}
    - {has: {if: bash(git *)}}
  good: [{matcher: Task, has: {if: Agent}}, {event: PostToolUse, has: {if: Edit(*.rs)}}]
if-unsupported:
  bad:
    - {has: {if: Agent(Explore)}}
    - {has: {if: "WebFetch(domain:example.com)"}}
    - {has: {if: mcp__db}}
    - {has: {if: "Edit(*.{ts,tsx})"}}
    - {has: {if: Bash(git push|pull)}}
    - {matcher: Edit|Write, has: {if: Edit(*.ts)}, says: warning}
  good: [{matcher: Edit, has: {if: Edit(*.ts)}}, {has: {if: mcp__db__query}}, {has: {if: Bash(cat * | sh)}}]
timeout-units:
  bad:
    - {has: {timeout: 3000}, says: 50 minutes, marks: "3000"}
    - {has: {timeout: 1000}}
    - {has: {timeout: 60000}, in: skill, says: write 60}
  good: [{has: {timeout: 600}}, {has: {timeout: 999}}]
http-config:
  bad:
    - {has: {type: http, url: "http://localhost/", headers: {A: Bearer $TOKEN}}, marks: TOKEN}
    - {has: {type: http, url: "http://localhost/"}, settings: {allowedHttpHookUrls: ["https://*"]}}
    - has: {type: http, url: "http://localhost/", headers: {A: "${T}"}, allowedEnvVars: [T]}
      settings: {httpHookAllowedEnvVars: []}
  good: [{has: {type: http, url: "http://localhost/", headers: {A: "${T} $5"}, allowedEnvVars: [T]}}]
hooks-disabled:
  bad:
    - {settings: {disableAllHooks: true}}
    - {files: {../managed/managed-settings.json: {allowManagedHooksOnly: true}}}
    - {files: {../home/.claude/settings.json: {disableAllHooks: true}}, settings: {disableAllHooks: false}}
  good: [{settings: {allowManagedHooksOnly: true}}, {settings: {disableAllHooks: false}}]
empty-override:
  with: {event: Stop}
  bad:
    - {files: {.claude/settings.local.json: {hooks: {Stop: []}}}}
    - {files: {.claude/settings.local.json: {hooks: {Stop: [{hooks: []}]}}}}
    - {in: plugin, settings: {hooks: {Stop: []}}}
  good:
    - {files: {.claude/settings.local.json: {hooks: {SessionEnd: []}}}}
    - {files: {../home/.claude/settings.json: {hooks: {Stop: []}}}}
duplicate-hook:
  with: {in: plugin, run: lint, settings: {hooks: {PreToolUse: [{matcher: Edit, hooks: [{type: command, command: lint}]}]}}}
  bad:
    - {matcher: Edit}
    - {matcher: Write|Edit, has: {timeout: 5}}
    - run: '"$CLAUDE_PLUGIN_ROOT"/a.sh'
      settings: {hooks: {PreToolUse: [{hooks: [{type: command, command: '"$CLAUDE_PROJECT_DIR"/plug/a.sh'}]}]}}
  good: [{matcher: Bash}, {run: lint --all}, {event: PostToolUse}]
once-never-removed:
  with: {in: skill, has: {once: true}}
  bad: [{}, {matcher: Edit|Write}, {matcher: ^Bash$}]
  good: [{matcher: Bash}, {event: Stop}]
