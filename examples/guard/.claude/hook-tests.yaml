- name: a recursive delete is refused
  bash: rm -rf build
  skip_faults: mention # The guard searches the text, so it refuses `grep "rm -rf"` too.
  expect: { permission: deny, for_model: Name the files instead }

- name: it is refused even when permissions are bypassed
  bash: cd web && rm --force --recursive dist
  permission_mode: bypassPermissions
  skip_faults: mention
  expect: { permission: deny }

- name: deleting one file is left to the person
  bash: rm build/app.log
  expect: { permission: ask, ran: no-recursive-rm.sh }

- name: a word that ends in rm is not rm
  bash: terraform -refresh
  expect: { blocked: false }
