name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    # Ubuntu's Chromium is a snap, which the tests' sandbox cannot run; the sandbox needs namespaces.
    container:
      image: rust:1.95-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/packages /usr/share/doc/python3-venv=python3-venv
      - run: bash .ci/run

  others:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - run: cargo test --locked
      - name: The example's guard refuses
        run: |
          status=0
          cargo run --locked -- run --project examples/guard --bash 'rm -rf build' >verdict.txt || status=$?
          cat verdict.txt
          test "$status" = 1 && grep -q 'Recursive deletes' verdict.txt
