"""The `init` command: inspects a repository and writes the workflows and settings. It edits no existing file."""

import json
import re
from importlib.metadata import distribution
from pathlib import Path

from locator_healer.automation.local_checkout import parse_origin_remote
from locator_healer.core import settings
from locator_healer.core.errors import InputError
from locator_healer.core.git import run_git
from locator_healer.onboarding import workflow_discovery, workflow_templates
from locator_healer.onboarding.setup_steps import JobSetup, copy_setup_steps
from locator_healer.onboarding.starter_workflow import build_starter_workflow
from locator_healer.onboarding.workflow_discovery import WORKFLOWS_DIRECTORY, EndToEndJob, WorkflowFile
from locator_healer.runners.project import BASE_URL_VARIABLES
from locator_healer.runners.registry import format_run_commands

HEALER_WORKFLOW_PATH = f"{WORKFLOWS_DIRECTORY}/locator-healer.yml"
BASELINE_WORKFLOW_PATH = f"{WORKFLOWS_DIRECTORY}/locator-healer-baseline.yml"
NO_CI_ADVICE = (
    "does not run on pull requests into feature branches, so `heal-approved` would find no checks there. "
    "Give it a `pull_request:` trigger with no `branches:` filter."
)

_SETTINGS_TEMPLATE = """\
# Settings of locator-healer. All are optional, and those shown as comments are examples or defaults.
{variable}# owner: "@your-org/qa"
# ignore: ["tests/payments/**"]
# preview:
#   allowed-hosts: ["*.preview.example.com"]
# expiry:
#   runs: 5
#   days: 14
"""


def initialize_repository(root: Path, workflow_path: Path | None, action: str | None, *, force: bool) -> list[str]:
    """Write all files or none, and return the lines to print."""
    if action and not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+|\./[\w./-]*", action):
        raise InputError("--action must have the form OWNER/NAME@SHA, as in a workflow's `uses:`.")
    user_workflows = [
        workflow
        for workflow in workflow_discovery.read_workflows(root)
        if not workflow_discovery.is_healer_workflow(workflow)
    ]
    branch = _detect_default_branch(root)
    files = {}
    test_jobs = _list_test_jobs(root, user_workflows, workflow_path)
    if not test_jobs:
        starter = build_starter_workflow(root, branch)
        if (root / starter.path).exists():
            raise InputError(
                f"No step of {starter.path} runs {format_run_commands()}, directly or through "
                "package.json. Write the healer's workflow manually, as docs/action.md shows."
            )
        test_jobs = list(workflow_discovery.find_test_jobs(root, starter))
        files[starter.path] = workflow_templates.render_tests_workflow(starter.content)
    test_job = test_jobs[0]
    setup = copy_setup_steps(test_job)
    action_reference, advice = (action, "") if action else _detect_action_reference(root)
    files[HEALER_WORKFLOW_PATH] = workflow_templates.render_healer_workflow(
        test_job, setup, action_reference, user_workflows
    )
    if setup.is_standalone:
        files[BASELINE_WORKFLOW_PATH] = workflow_templates.render_baseline_workflow(
            test_job, setup, action_reference, branch
        )
    if not any((root / path).exists() for path in settings.SETTINGS_PATHS):
        variable = setup.preview_variable
        line = f"base-url-variable: {variable}\n" if variable and variable not in BASE_URL_VARIABLES else ""
        files[settings.SETTINGS_PATH] = _SETTINGS_TEMPLATE.format(variable=line)
    _write_files(root, files, force=force)
    other_paths = sorted({job.workflow.path for job in test_jobs} - {test_job.workflow.path})
    notes = [advice, *_build_setup_notes(test_job, setup)]
    notes += [
        f"{path} also runs tests, but is not healed. To heal it instead, pass --workflow." for path in other_paths
    ]
    notes += [
        "Turn on “Allow GitHub Actions to create and approve pull requests” under Settings → Actions → General.",
        f"Merge these files into {branch}, then run `locator-healer doctor`.",
    ]
    return [*(f"Wrote {path}" for path in files), "", *(f"- {note}" for note in notes if note)]


def _list_test_jobs(root: Path, user_workflows: list[WorkflowFile], workflow_path: Path | None) -> list[EndToEndJob]:
    """Return the end-to-end jobs, only from `workflow_path` if given. Those that run on pull requests come first."""
    workflows = [
        workflow
        for workflow in user_workflows
        if workflow_path is None or Path(workflow.path).name == workflow_path.name
    ]
    test_jobs = [job for workflow in workflows for job in workflow_discovery.find_test_jobs(root, workflow)]
    if workflow_path and not test_jobs:
        raise InputError(
            f"{workflow_path} is not a workflow in {WORKFLOWS_DIRECTORY} that runs {format_run_commands()}."
        )
    return sorted(test_jobs, key=lambda job: "pull_request" not in job.workflow.triggers)


def _build_setup_notes(test_job: EndToEndJob, setup: JobSetup) -> list[str]:
    notes = []
    if setup.omitted_items:
        omitted_items = ", ".join(dict.fromkeys(setup.omitted_items))
        notes.append(f"These cannot work outside {test_job.workflow.path} and were omitted: {omitted_items}.")
    if setup.preview_variable:
        notes.append(
            f"The tests run on a preview. Name its hosts under `preview: allowed-hosts` in {settings.SETTINGS_PATH}."
        )
    if not setup.is_standalone:
        notes.append(
            "The tests need a deployment or another job, so no baseline workflow was written. To heal more locators, "
            "wrap your test command in `locator-healer record`."
        )
    if test_job.workflow.skips_healing_pull_requests:
        notes.append(f"{test_job.workflow.path} {NO_CI_ADVICE}")
    return notes


def _write_files(root: Path, files: dict[str, str], *, force: bool) -> None:
    for path, text in files.items():
        if (root / path).exists() and (root / path).read_bytes() != text.encode() and not force:
            raise InputError(f"{path} exists and differs, so nothing was written. To replace it, pass --force.")
    try:
        (root / WORKFLOWS_DIRECTORY).mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            (root / path).write_bytes(text.encode())
    except OSError as error:
        raise InputError(
            f"{error.filename} could not be written: {error.strerror}. Fix that and run `init` again."
        ) from error


def _detect_default_branch(root: Path) -> str:
    if remote := run_git(root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD"):
        return remote.strip().removeprefix("origin/")
    for name in ("main", "master"):
        if run_git(root, "rev-parse", "--verify", "--quiet", name):
            return name
    return (run_git(root, "branch", "--show-current") or "").strip() or "main"


def _detect_action_reference(root: Path) -> tuple[str, str]:
    """Return the Action's `uses:` value and any advice about it.

    The value names the repository and commit that this package was installed from. The fallback is a repository under
    the project's own owner, which no third party can register.
    """
    package = distribution("locator-healer")
    source = json.loads(package.read_text("direct_url.json") or "{}")
    commit = source.get("vcs_info", {}).get("commit_id")
    if source.get("dir_info", {}).get("editable"):
        commit = (run_git(Path(__file__).parent, "rev-parse", "HEAD") or "").strip()
    if commit and (match := re.search(r"github\.com[:/]([\w.-]+/[\w.-]+?)(\.git)?$", source["url"])):
        return f"{match[1]}@{commit}", ""
    remote = parse_origin_remote(root)
    owner = remote[1].partition("/")[0] if remote else "YOUR_ORG"
    action_reference = f"{owner}/locator-healer@{commit or f'v{package.version}'}"
    return (
        action_reference,
        f"The workflows use {action_reference}. Push locator-healer there, "
        "or run `init --force --action OWNER/NAME@SHA`.",
    )
