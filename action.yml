name: wowbits
description: Show what a pull request changes in your AI agents, and deploy what was reviewed.
branding:
  icon: git-pull-request
  color: purple

inputs:
  command:
    description: plan, apply, drift, test (the functions' test cases), eval or eval-comment.
    required: true
  database:
    description: The database's URL, from a secret. Read-only for plan and drift; none for test and eval.
  against:
    description: For plan, base to compare with the base branch, which needs no database.
  path:
    description: The project's folder. By default ./project, else the repository's root.
  env:
    description: The project's environment. By default, the one that the database remembers.
  digest:
    description: For a manual apply, the digest of a plan that may go ahead without a review.
  apm:
    description: For a manual apply, keep, use-apm or remove-apm.
  allow-mass-delete:
    description: For a manual apply, true to let it delete most of the project.
  max-calls:
    description: For eval, how often models may be called. By default 500.
  results:
    description: For eval-comment, the output of that name from eval.
  token:
    description: The token that comments. Plan and apply must use the same account.
    default: ${{ github.token }}
  python-version:
    description: The Python that runs wowbits, and the project's functions.
    default: "3.11"

outputs:
  has-changes:
    description: Whether the plan changes anything, as true or false.
    value: ${{ steps.wowbits.outputs.has-changes }}
  digest:
    description: The plan's digest.
    value: ${{ steps.wowbits.outputs.digest }}
  create:
    description: How many resources the plan creates.
    value: ${{ steps.wowbits.outputs.create }}
  update:
    description: How many it updates.
    value: ${{ steps.wowbits.outputs.update }}
  delete:
    description: How many it deletes.
    value: ${{ steps.wowbits.outputs.delete }}
  adopt:
    description: How many it adopts.
    value: ${{ steps.wowbits.outputs.adopt }}
  rename:
    description: How many it renames.
    value: ${{ steps.wowbits.outputs.rename }}
  forget:
    description: How many it stops managing.
    value: ${{ steps.wowbits.outputs.forget }}
  applied:
    description: After apply, whether it changed anything, as true or false.
    value: ${{ steps.wowbits.outputs.applied }}
  revision:
    description: After apply, the number of the revision that it recorded, if any.
    value: ${{ steps.wowbits.outputs.revision }}
  has-drift:
    description: After drift, whether the database holds writes from outside the branch, as true or false.
    value: ${{ steps.wowbits.outputs.has-drift }}
  results:
    description: After eval, its report in packed form, for eval-comment.
    value: ${{ steps.wowbits.outputs.results }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - name: Install wowbits
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PACKAGE: ${{ (inputs.command == 'test' || inputs.command == 'eval') && '.[run]' || '.' }}
      run: |
        # Away from the checkout, whose files could stand in for a module or a setting.
        cd "$GITHUB_ACTION_PATH"
        # Told to leave the job's environment alone, setup-python does not say where libpython is.
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        bin="$RUNNER_TEMP/wowbits/bin"
        if [ ! -x "$bin/uv" ]; then
          "$PYTHON" -m venv "$RUNNER_TEMP/wowbits"
          "$bin/pip" install --quiet --disable-pip-version-check --constraint constraints.txt uv
        fi
        "$bin/uv" pip install --quiet --python "$bin/python" --constraint constraints.txt "$PACKAGE"

    - name: Restore the models' recorded replies
      id: recordings
      if: ${{ inputs.command == 'eval' }}
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/wowbits-recordings
        key: wowbits-eval-${{ inputs.path }}-${{ inputs.env }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: wowbits-eval-${{ inputs.path }}-${{ inputs.env }}-

    - name: Run wowbits
      id: wowbits
      shell: bash
      # Inputs reach the script as variables, never as its text.
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_ENV: ${{ inputs.env }}
        INPUT_DIGEST: ${{ inputs.digest }}
        INPUT_APM: ${{ inputs.apm }}
        INPUT_ALLOW_MASS_DELETE: ${{ inputs.allow-mass-delete }}
        INPUT_MAX_CALLS: ${{ inputs.max-calls }}
        INPUT_RESULTS: ${{ inputs.results }}
        # Only test and eval run the project's code, so they get neither.
        GITHUB_TOKEN: ${{ inputs.command != 'test' && inputs.command != 'eval' && inputs.token || '' }}
        WOWBITS_DB_CONNECTION_STRING: ${{ inputs.command != 'test' && inputs.command != 'eval' && inputs.database || '' }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        fail() { echo "::error title=wowbits::$1"; exit 1; }
        case "$INPUT_COMMAND" in
          plan | apply | drift) arguments=(github "$INPUT_COMMAND") ;;
          test) arguments=(test) ;;
          eval) arguments=(github eval "--recordings=$RUNNER_TEMP/wowbits-recordings") ;;
          eval-comment) arguments=(github eval-comment "--results=$INPUT_RESULTS") ;;
          *) fail "The input command must be plan, apply, drift, test, eval or eval-comment." ;;
        esac
        [ -z "$INPUT_MAX_CALLS" ] || arguments+=("--max-calls=$INPUT_MAX_CALLS")
        [ "$INPUT_COMMAND" != plan ] || arguments+=("--against=$INPUT_AGAINST")
        if [ "$INPUT_COMMAND" = apply ]; then
          arguments+=("--digest=$INPUT_DIGEST")
          case "$INPUT_APM" in
            use-apm | remove-apm) arguments+=("--$INPUT_APM") ;;
            "" | keep) ;;
            *) fail "The input apm must be keep, use-apm or remove-apm." ;;
          esac
          case "$INPUT_ALLOW_MASS_DELETE" in
            true) arguments+=(--allow-mass-delete) ;;
            "" | false) ;;
            *) fail "The input allow-mass-delete must be true or false." ;;
          esac
        fi
        [ -z "$INPUT_ENV" ] || arguments+=("--env=$INPUT_ENV")
        [ -z "$INPUT_PATH" ] || arguments+=(-- "$INPUT_PATH")
        # One stream, so that the runner reads each stop-commands before the text that it guards.
        "$RUNNER_TEMP/wowbits/bin/wowbits" "${arguments[@]}" 2>&1

    - name: Keep the models' new replies
      if: ${{ !cancelled() && steps.wowbits.outputs.recorded == 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/wowbits-recordings
        key: ${{ steps.recordings.outputs.cache-primary-key }}

    - name: Keep a plan that is too long for the summary
      if: ${{ !cancelled() && steps.wowbits.outputs.overflow-file }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.wowbits.outputs.overflow-name }}
        path: ${{ steps.wowbits.outputs.overflow-file }}
