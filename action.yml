name: Tenter
description: Lint a repository's Claude Code hooks, and run their tests
branding: { icon: anchor, color: orange }

inputs:
  project:
    description: The project's folder
    default: .
  check:
    description: More arguments for `tenter check`
    default: ""
  test:
    description: More arguments for `tenter test`, which runs if the project has tests
    default: ""

runs:
  using: composite
  steps:
    # An action's folder is no repository, so its sources are what tells one version from another.
    - id: sources
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        digest=$(find Cargo.* crates -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >>"$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/tenter
        key: tenter-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.digest }}

    - name: Build Tenter
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        rustup toolchain install 1.95 --profile minimal --no-self-update
        cargo +1.95 install --locked --path crates/tenter --root "$RUNNER_TEMP/tenter"

    - name: Check and test the hooks
      shell: bash
      working-directory: ${{ inputs.project }}
      env:
        CHECK: ${{ inputs.check }}
        TEST: ${{ inputs.test }}
      run: |
        echo "$RUNNER_TEMP/tenter/bin" >>"$GITHUB_PATH"
        tenter=$RUNNER_TEMP/tenter/bin/tenter
        read -ra check_arguments <<<"$CHECK"
        read -ra test_arguments <<<"$TEST"
        status=0
        "$tenter" check . --format github "${check_arguments[@]}" || status=$?
        if [ -e .claude/hook-tests.yaml ] || [ -e hooks/hook-tests.yaml ] || [ -n "$TEST" ]; then
          # Windows has no sandbox, and a runner is thrown away after its job.
          if [ "$RUNNER_OS" = Windows ]; then export TENTER_CONTAINMENT=copy; fi
          "$tenter" test "${test_arguments[@]}" || status=$?
        fi
        exit "$status"
