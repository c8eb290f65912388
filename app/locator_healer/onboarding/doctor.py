"""The `doctor` command: checks the prerequisites of healing and publishing, and says how to fix each problem."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from locator_healer.automation.local_checkout import create_github_client, require_writable_repository
from locator_healer.automation.proposal_publisher import BRANCH_CONFLICT_MESSAGE, PULL_REQUESTS_DISABLED_MESSAGE
from locator_healer.core import settings
from locator_healer.core.errors import InputError
from locator_healer.core.git import Checkout
from locator_healer.core.urls import get_origin, is_host_allowed, is_loopback_server
from locator_healer.github.client import GitHubClient, GitHubError
from locator_healer.github.files import find_branch, load_default_branch_settings
from locator_healer.github.models import GitHubRepository, WorkflowPermissions
from locator_healer.github.previews import find_preview
from locator_healer.healing.checkout_heal import HealOptions, load_project_context
from locator_healer.onboarding import workflow_discovery
from locator_healer.onboarding.initialization import NO_CI_ADVICE
from locator_healer.reporting.escape import escape_log_line
from locator_healer.review.branches import HEAL_BRANCH_PREFIX
from locator_healer.runners.adapter import FrameworkAdapter
from locator_healer.runners.project import Project
from locator_healer.runners.registry import detect_from_config_files, format_config_names

type DoctorStatus = Literal["ok", "warning", "problem"]
type StatusMessage = tuple[DoctorStatus, str]


@dataclass(frozen=True, slots=True)
class DoctorCheck:
    topic: str
    state: DoctorStatus
    message: str

    def __str__(self) -> str:
        return escape_log_line(f"{self.state:<8}{self.topic:<12}{self.message}")


def run_doctor_checks(working_directory: Path, preview_url: str | None) -> Iterator[DoctorCheck]:
    checkout = Checkout.discover(working_directory)
    try:
        project, _ = load_project_context(
            HealOptions(logs=(), working_directory=working_directory, preview_url=preview_url)
        )
    except InputError as error:
        yield DoctorCheck("settings", "problem", str(error))
        project = Project(checkout.root, working_directory.resolve())
    else:
        has_file = any((checkout.root / path).exists() for path in settings.SETTINGS_PATHS)
        message = f"{settings.SETTINGS_PATH} is valid." if has_file else "There is no settings file: defaults apply."
        yield DoctorCheck("settings", "ok", message)
    yield from _run_check("runner", lambda: _check_runner(project))
    yield from _run_check("browser", lambda: _check_browser(project))
    yield from _run_check("workflows", lambda: _check_workflows(project.root))
    yield from _run_check("preview", lambda: _check_preview(project))
    try:
        with create_github_client(project.root) as client:
            repository = require_writable_repository(client)
            yield DoctorCheck("token", "ok", f"The token can access {client.repository}.")
            yield from _run_check("repository", lambda: _check_repository(client, repository))
            yield from _run_check("preview", lambda: _check_deployment(client, project, checkout.commit))
    except InputError as error:
        yield DoctorCheck("token", "problem", f"{error} Until then the repository's settings cannot be checked.")


def _run_check(topic: str, check: Callable[[], Iterator[StatusMessage]]) -> Iterator[DoctorCheck]:
    try:
        yield from (DoctorCheck(topic, state, message) for state, message in check())
    except InputError as error:
        yield DoctorCheck(topic, "problem", str(error))


def _require_adapter(project: Project) -> tuple[FrameworkAdapter, Path]:
    detection = detect_from_config_files(project.working_directory) or detect_from_config_files(project.root)
    if detection is None:
        raise InputError(f"There is no {format_config_names()} file. Run this in the project under test.")
    return detection


def _check_runner(project: Project) -> Iterator[StatusMessage]:
    adapter, _ = _require_adapter(project)
    yield "ok", adapter.check_runner(project)


def _check_browser(project: Project) -> Iterator[StatusMessage]:
    adapter, package_directory = _require_adapter(project)
    yield "ok", adapter.check_browser(package_directory)


def _check_workflows(root: Path) -> Iterator[StatusMessage]:
    workflows = workflow_discovery.read_workflows(root)
    steps = [step for workflow in workflows for job in workflow.jobs.values() for step in job.get("steps") or ()]
    modes = {(step.get("with") or {}).get("mode", "heal") for step in steps if "locator-healer" in step.get("uses", "")}
    if not modes:
        yield "warning", "No workflow uses the Action. Run `locator-healer init`, unless you use the App."
    elif "review" not in modes:
        yield "problem", "No job has `mode: review`, so the label and `/heal` do nothing. Run `locator-healer init`."
    else:
        yield "ok", "A job handles approvals, commands and expiry."
    names = {workflow.name for workflow in workflows}
    for workflow in workflows:
        if workflow_discovery.is_healer_workflow(workflow):
            watched_names = workflow.triggers.get("workflow_run", {}).get("workflows", ())
            for name in watched_names:
                if name.replace("\\", "") not in names:
                    yield (
                        "problem",
                        f"{workflow.path} is triggered by “{name}”, but no workflow has that name. Update it.",
                    )
        elif workflow.skips_healing_pull_requests and any(workflow_discovery.find_test_jobs(root, workflow)):
            yield "warning", f"{workflow.path} {NO_CI_ADVICE}"


def _check_preview(project: Project) -> Iterator[StatusMessage]:
    url, hosts = project.preview_url, project.settings.preview.allowed_hosts
    if url is None:
        url_source = "deployments on the allowed hosts" if hosts else "the test runner's config"
        yield "ok", f"The preview URL comes from {url_source}."
    elif hosts and not is_host_allowed(url, hosts) and not is_loopback_server(url):
        yield "problem", f"{get_origin(url)} is outside the allowed hosts. Add it to `preview.allowed-hosts`."
    else:
        project.require_preview_reachable()
        yield "ok", f"{get_origin(url)} is reachable."


def _check_deployment(client: GitHubClient, project: Project, commit: str | None) -> Iterator[StatusMessage]:
    url, hosts = project.preview_url, project.settings.preview.allowed_hosts
    if commit and (url or hosts):
        preview = find_preview(client, commit, hosts, url)
        if preview.note:
            yield "warning", preview.note
        elif preview.url and preview.matches_commit:
            yield "ok", f"{get_origin(preview.url)} shows this commit."


def _check_repository(client: GitHubClient, repository: GitHubRepository) -> Iterator[StatusMessage]:
    load_default_branch_settings(client)
    try:
        permissions = client.get_resource("actions/permissions/workflow", WorkflowPermissions)
    except GitHubError as error:
        if error.status not in (403, 404):
            raise
        yield "warning", "Only an admin can see whether Actions may open pull requests: Settings → Actions → General."
    else:
        if permissions.can_approve_pull_request_reviews:
            yield "ok", "Actions may open pull requests."
        else:
            yield "problem", PULL_REQUESTS_DISABLED_MESSAGE
    if not repository.has_issues:
        yield "warning", "Issues are disabled: held edits of a branch with no pull request are only in the job summary."
    if find_branch(client, HEAL_BRANCH_PREFIX.rstrip("/")):
        yield "problem", BRANCH_CONFLICT_MESSAGE
