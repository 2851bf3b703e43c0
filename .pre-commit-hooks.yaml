# pre-commit installs Tenter as it would any Python package.
# Both hooks check the whole repository, since a change to a script can break the hook that names it.
- id: tenter-check
  name: tenter check
  description: Find the silent faults in Claude Code hooks.
  entry: tenter check .
  language: python
  pass_filenames: false
  files: &files (^|/)(\.claude|\.claude-plugin|hooks|skills|agents|commands|scripts)/
- id: tenter-check-fix
  name: tenter check --fix
  description: The same, and apply the fixes that cannot change what a working hook does.
  entry: tenter check --fix .
  language: python
  pass_filenames: false
  files: *files
