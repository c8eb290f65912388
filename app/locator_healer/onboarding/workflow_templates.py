"""The workflows that `init` writes."""

import re
from collections.abc import Sequence
from textwrap import indent

from locator_healer.github.runs import BASELINE_ARTIFACT
from locator_healer.onboarding import yaml_text
from locator_healer.onboarding.setup_steps import ACTION_PINS, JobSetup, pin_action
from locator_healer.onboarding.workflow_discovery import EndToEndJob, WorkflowFile, YamlMapping
from locator_healer.review.branches import APPROVAL_LABEL, HEAL_BRANCH_PREFIX, ISSUE_LABEL
from locator_healer.runners.registry import ADAPTERS

_RUN_ID_EXPRESSION = "${{ needs.review.outputs.run-id }}"
_EXEC_PREFIX_PATTERN = re.compile(r"\A(npx|yarn|pnpm|bunx)( exec)? ")

_HEALER_WORKFLOW_TEMPLATE = """\
# Written by `locator-healer init`. Keep a file name that starts with locator-healer: its checks then never count as CI.
name: locator-healer

# The jobs that can write run none of this repository's code, and a fork's code is never run.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows:
@WATCHED@
    types: [completed]
  pull_request:
    types: [labeled, closed]
  issue_comment:
    types: [created]
  issues:
    types: [closed]
  check_suite:
    types: [completed]
  status:
  schedule:
    - cron: "17 5 * * *"

permissions: {}

jobs:
  # Applies /heal commands, merges approved and closes expired proposals, and decides whether a run needs healing.
  review:
    if: >-
      github.event_name == 'schedule'
      || (github.event.workflow_run.head_repository.full_name == github.repository
      && (@IS_TESTS@
      || startsWith(github.event.workflow_run.head_branch, '@PREFIX@')))
      || (github.event.pull_request.head.repo.full_name == github.repository
      && (github.event.action == 'closed' || github.event.label.name == '@APPROVAL_LABEL@'))
      || contains(github.event.comment.body, '/heal')
      || (github.event_name == 'issues' && contains(github.event.issue.labels.*.name, '@ISSUE_LABEL@'))
      || startsWith(github.event.check_suite.head_branch, '@PREFIX@')
      || (github.event.state != 'pending' && contains(join(github.event.branches.*.name), '@PREFIX@'))
    runs-on: @RUNNER@
    timeout-minutes: 15
    permissions:
      actions: read
      checks: read
      contents: write
      issues: write
      pull-requests: write
      statuses: read
    outputs:
      run-id: ${{ steps.review.outputs.run-id }}
      commit: ${{ steps.review.outputs.commit }}
    steps:
      - id: review
        uses: @ACTION@
        with:
          mode: review
          # With the job's own token, CI on a healing pull request waits for “Approve workflows to run”.
          token: ${{ secrets.LOCATOR_HEALER_TOKEN || github.token }}

  # Runs the failed tests again, with the setup of @SOURCE@ and a read-only token.
@HEAL@

  publish:
    needs: [review, heal]
    if: needs.heal.outputs.report != ''
    runs-on: @RUNNER@
    timeout-minutes: 15
    permissions:
      actions: read
      contents: write
      issues: write
      pull-requests: write
    steps:
      - uses: @DOWNLOAD@
        with:
          name: locator-healer-report
          path: ${{ runner.temp }}/report
      - uses: @ACTION@
        with:
          mode: publish
          run-id: ${{ needs.review.outputs.run-id }}
          report: ${{ runner.temp }}/report
          token: ${{ secrets.LOCATOR_HEALER_TOKEN || github.token }}
"""


def render_healer_workflow(
    test_job: EndToEndJob, setup: JobSetup, action: str, user_workflows: Sequence[WorkflowFile]
) -> str:
    """Render the workflow that heals runs of `test_job` and of its callers.

    It is also triggered by every workflow that an approval may wait for.
    """
    reusable_path = f"./{test_job.workflow.path}"
    test_workflows = [
        test_job.workflow,
        *(
            workflow
            for workflow in user_workflows
            if any(job.get("uses") == reusable_path for job in workflow.jobs.values())
        ),
    ]
    watched_workflows = [
        *test_workflows,
        *(workflow for workflow in user_workflows if {"pull_request", "push"} & {*workflow.triggers}),
    ]
    path_conditions = (
        "github.event.workflow_run.path == '{}'".format(workflow.path.replace("'", "''")) for workflow in test_workflows
    )
    name_patterns = [
        re.sub(r"[*?+\[\]!\\]", r"\\\g<0>", name)
        for name in dict.fromkeys(workflow.name for workflow in watched_workflows)
    ]
    runner = setup.job["runs-on"]
    values = {
        "WATCHED": indent(yaml_text.dump_yaml(name_patterns), " " * 6).rstrip(),
        "IS_TESTS": " || ".join(path_conditions),
        "PREFIX": HEAL_BRANCH_PREFIX,
        "APPROVAL_LABEL": APPROVAL_LABEL,
        "ISSUE_LABEL": ISSUE_LABEL,
        "RUNNER": "self-hosted" if "self-hosted" in str(runner) else "ubuntu-latest",
        "ACTION": action,
        "SOURCE": test_job.workflow.path,
        "HEAL": indent(yaml_text.dump_yaml({"heal": _build_heal_job(test_job, setup, action)}), "  ").rstrip(),
        "DOWNLOAD": pin_action("actions/download-artifact"),
    }
    return _annotate_action_refs(
        re.sub(r"@([A-Z_]+)@", lambda match: values[match[1]], _HEALER_WORKFLOW_TEMPLATE), action
    )


def _build_heal_job(test_job: EndToEndJob, setup: JobSetup, action: str) -> YamlMapping:
    inputs = {"mode": "heal", "run-id": _RUN_ID_EXPRESSION}
    if test_job.working_directory != ".":
        inputs["working-directory"] = test_job.working_directory
    if _EXEC_PREFIX_PATTERN.sub("", setup.command) not in (adapter.run_command for adapter in ADAPTERS):
        inputs["test-command"] = setup.command
    heal_step = {"id": "heal", "uses": action, "with": inputs, **({"env": setup.test_env} if setup.test_env else {})}
    report = "${{ steps.heal.outputs.report }}"
    upload_inputs = {"name": "locator-healer-report", "path": report, "retention-days": "14", "overwrite": "true"}
    read_scopes = ["actions", "contents", "deployments", "pull-requests", "statuses", *_list_package_scopes(test_job)]
    return {
        "needs": "review",
        "if": "needs.review.outputs.run-id != ''",
        **setup.job,
        "timeout-minutes": "60",
        "permissions": dict.fromkeys(sorted(read_scopes), "read"),
        "outputs": {"report": report},
        "steps": [
            *map(_retarget_step, setup.steps),
            heal_step,
            {
                "if": "steps.heal.outputs.report != ''",
                "uses": pin_action("actions/upload-artifact"),
                "with": upload_inputs,
            },
        ],
    }


def _retarget_step(step: YamlMapping) -> YamlMapping:
    """Point `step` at the failed run's commit and artifacts."""
    options = {name: _retarget_sha(value) for name, value in step.get("with", {}).items()}
    if step.get("uses") == pin_action("actions/checkout") and "repository" not in options:
        options |= {"ref": "${{ needs.review.outputs.commit }}", "fetch-depth": "0"}
    elif step.get("uses") == pin_action("actions/download-artifact"):
        options = {"run-id": _RUN_ID_EXPRESSION, "github-token": "${{ github.token }}", **options}
    return {**step, "with": options} if options else step


def _retarget_sha(value: str) -> str:
    # `str.replace` would drop the subclass that keeps a quoted value's quotes.
    return value.replace("github.sha", "needs.review.outputs.commit") if "github.sha" in value else value


def render_baseline_workflow(test_job: EndToEndJob, setup: JobSetup, action: str, branch: str) -> str:
    record_step = {
        "run": f'locator-healer record --out "$RUNNER_TEMP/baseline" -- {_prefix_env_command(setup.command)}',
        "working-directory": test_job.working_directory,
        **({"env": setup.test_env} if setup.test_env else {}),
    }
    upload_inputs = {"name": BASELINE_ARTIFACT, "path": "${{ runner.temp }}/baseline"}
    job = {
        **setup.job,
        "timeout-minutes": "120",
        "permissions": dict.fromkeys(["contents", *_list_package_scopes(test_job)], "read"),
        "steps": [
            *setup.steps,
            {"uses": action, "with": {"mode": "install"}},
            record_step,
            {"uses": pin_action("actions/upload-artifact"), "with": upload_inputs},
        ],
    }
    workflow = {
        "name": "locator-healer baseline",
        "on": {"push": {"branches": [branch]}},
        "permissions": {},
        "concurrency": {"group": "locator-healer-baseline", "cancel-in-progress": "true"},
        "jobs": {"record": job},
    }
    header = (
        "# Written by `locator-healer init`. Records each locator's element, so that more locators can be healed.\n"
        f"# To save this extra run, move the last three steps into {test_job.workflow.path}.\n"
    )
    return header + _annotate_action_refs(yaml_text.dump_yaml(workflow), action)


def render_tests_workflow(content: YamlMapping) -> str:
    return "# Written by `locator-healer init`.\n" + _annotate_action_refs(yaml_text.dump_yaml(content), "")


def _prefix_env_command(command: str) -> str:
    return f"env {command}" if re.match(r"\w+=", command) else command


def _list_package_scopes(test_job: EndToEndJob) -> list[str]:
    permissions = test_job.job.get("permissions") or test_job.workflow.content.get("permissions")
    return ["packages"] if isinstance(permissions, dict) and "packages" in permissions else []


def _annotate_action_refs(text: str, action: str) -> str:
    """Append the version to each pinned `uses:` line, and a zizmor exemption to each unpinned one."""
    versions = dict(ACTION_PINS.values())

    def annotate_line(match: re.Match[str]) -> str:
        if match["ref"] in versions:
            return f"{match[0]} # {versions[match['ref']]}"
        if re.fullmatch(r"[0-9a-f]{40}", match["ref"]):
            return match[0]
        comment = "pin it with `init --action`" if match["uses"] == action else "as in the E2E job"
        return f"{match[0]} # zizmor: ignore[unpinned-uses] {comment}"

    return re.sub(r"(?m)^ +(?:- )?uses: '?(?P<uses>[^\s@']+@(?P<ref>[^\s']+))'?$", annotate_line, text)
