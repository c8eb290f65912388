name: locator-healer
description: Repairs broken Playwright and Cypress locators, proves the repair, and opens a pull request.
branding:
  icon: crosshair
  color: green

inputs:
  mode:
    description: heal-and-publish, heal, publish, review or install.
    default: heal-and-publish
  log:
    description: Saved test output, or JSON or JUnit reports; one path or glob a line. Without it, job logs are downloaded.
  run-id:
    description: The run whose tests failed. By default the run of a workflow_run event, or else this one.
  working-directory:
    description: The project under test. The paths in log, baseline and report start here.
    default: .
  test-command:
    description: Starts the runner, when the plain runner is not enough.
  preview-url:
    description: Where the changed application runs.
  preview-headers:
    description: "Lines of the form `Name: value`, sent to the preview's origin and nowhere else."
  baseline:
    description: A directory that `record` wrote. By default the base branch's newest baseline is downloaded.
  report:
    description: For the mode publish, a directory that holds one or more reports.
  dry-run:
    description: With true, nothing is written to GitHub, and the job summary shows the pull request's text.
    default: "false"
  token:
    description: The token for GitHub's API. The tests never see it.
    default: ${{ github.token }}

outputs:
  proposed:
    description: How many edits were proposed.
    value: ${{ steps.heal.outputs.proposed || '0' }}
  held:
    description: How many edits were held.
    value: ${{ steps.heal.outputs.held || '0' }}
  refused:
    description: How many tests were refused.
    value: ${{ steps.heal.outputs.refused || '0' }}
  report:
    description: The report's directory. Empty when there was nothing to heal.
    value: ${{ steps.heal.outputs.report }}
  pull-request:
    description: The number of the healing pull request, if one is open.
    value: ${{ steps.publish.outputs.pull-request }}
  url:
    description: The pull request, comment or issue that shows the proposal.
    value: ${{ steps.publish.outputs.url }}
  run-id:
    description: From the mode review, a run that is worth healing.
    value: ${{ steps.review.outputs.run-id }}
  commit:
    description: From the mode review, the commit of that run.
    value: ${{ steps.review.outputs.commit }}

runs:
  using: composite
  steps:
    - id: prepare
      name: Compute the cache key
      shell: bash
      env:
        MODE: ${{ inputs.mode }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action-setup" prepare

    # A job that runs a branch's code can write the cache, so the modes that must run none of it read no cache.
    - id: cache
      if: inputs.mode != 'publish' && inputs.mode != 'review'
      continue-on-error: true
      uses: actions/cache/restore@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
      with:
        path: ${{ steps.prepare.outputs.packages }}
        key: locator-healer-${{ steps.prepare.outputs.key }}

    # After a failure in a job that may run tests, this step warns, succeeds and leaves the output `work` empty.
    - id: install
      name: Install locator-healer
      shell: bash
      env:
        MODE: ${{ inputs.mode }}
        LOG: ${{ inputs.log }}
        RUN_ID: ${{ inputs.run-id }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action-setup" install

    # Saved now, because a red job saves nothing at its end.
    - if: steps.install.outputs.work != '' && steps.cache.outcome == 'success' && steps.cache.outputs.cache-hit != 'true'
      continue-on-error: true
      uses: actions/cache/save@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
      with:
        path: ${{ steps.prepare.outputs.packages }}
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - id: gather
      name: Read the run
      if: steps.install.outputs.work != '' && (inputs.mode == 'heal-and-publish' || inputs.mode == 'heal')
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        LOCATOR_HEALER_WORK: ${{ steps.install.outputs.work }}
        LOCATOR_HEALER_TOKEN: ${{ inputs.token }}
        LOCATOR_HEALER_MODE: ${{ inputs.mode }}
        LOCATOR_HEALER_LOG: ${{ inputs.log }}
        LOCATOR_HEALER_RUN_ID: ${{ inputs.run-id }}
        LOCATOR_HEALER_PREVIEW_URL: ${{ inputs.preview-url }}
        LOCATOR_HEALER_BASELINE: ${{ inputs.baseline }}
        LOCATOR_HEALER_DRY_RUN: ${{ inputs.dry-run }}
      run: '"$LOCATOR_HEALER_WORK/bin/locator-healer" action gather'

    # The one step that runs the repository's code. No process in it has the token.
    - id: heal
      name: Heal
      if: steps.gather.outputs.heal == 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        LOCATOR_HEALER_WORK: ${{ steps.install.outputs.work }}
        LOCATOR_HEALER_TEST_COMMAND: ${{ inputs.test-command }}
        LOCATOR_HEALER_PREVIEW_HEADERS: ${{ inputs.preview-headers }}
        LOCATOR_HEALER_JOB_INDEX: ${{ strategy.job-index }}
      run: '"$LOCATOR_HEALER_WORK/bin/locator-healer" action heal'

    - id: publish
      name: Publish
      if: inputs.mode == 'publish' || (inputs.mode == 'heal-and-publish' && steps.heal.outputs.report != '')
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        LOCATOR_HEALER_WORK: ${{ steps.install.outputs.work }}
        LOCATOR_HEALER_TOKEN: ${{ inputs.token }}
        LOCATOR_HEALER_REPORT: ${{ steps.heal.outputs.report || inputs.report }}
        LOCATOR_HEALER_RUN_ID: ${{ inputs.run-id }}
        LOCATOR_HEALER_DRY_RUN: ${{ inputs.dry-run }}
      run: '"$LOCATOR_HEALER_WORK/bin/locator-healer" action publish'

    - id: review
      name: Review
      if: inputs.mode == 'review'
      shell: bash
      env:
        LOCATOR_HEALER_WORK: ${{ steps.install.outputs.work }}
        LOCATOR_HEALER_TOKEN: ${{ inputs.token }}
        LOCATOR_HEALER_DRY_RUN: ${{ inputs.dry-run }}
      run: '"$LOCATOR_HEALER_WORK/bin/locator-healer" action review'
