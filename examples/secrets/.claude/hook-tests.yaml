- name: .env cannot be read
  read: .env
  files: { .env: "TOKEN=1\n" }
  expect: { permission: deny, for_model: .env holds secrets }

- name: nor printed
  bash: cat config/.env.production
  skip_faults: mention # Any command that names the file is refused.
  expect: { permission: deny }

- name: nor edited
  edit: .env
  files: { .env: "TOKEN=1\n" }
  expect: { permission: deny }

- name: a key cannot be written
  write: deploy/server.pem
  expect: { permission: deny }

- name: the template can be read
  read: .env.example
  files: { .env.example: "TOKEN=\n" }
  expect: { permission: allow, ran: secrets_guard.py }
