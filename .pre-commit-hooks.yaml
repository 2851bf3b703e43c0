# Both hooks check the whole repository, since a change to a script can break the hook that names it.
- id: tenter-check
  name: tenter check
  description: Find the silent faults in Claude Code hooks. Needs `tenter` on PATH.
  entry: tenter check .
  language: system
  pass_filenames: false
  files: &files (^|/)(\.claude|\.claude-plugin|hooks|skills|agents|commands|scripts)/
- id: tenter-check-fix
  name: tenter check --fix
  description: The same, and apply the fixes that cannot change what a working hook does.
  entry: tenter check --fix .
  language: system
  pass_filenames: false
  files: *files
