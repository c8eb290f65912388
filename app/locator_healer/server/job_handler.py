"""The work of each job: handle a delivery, heal a run, or reconcile a repository's proposals."""

import hashlib
import time
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from itertools import islice
from typing import Literal, TypedDict

from locator_healer.automation import events
from locator_healer.automation.publishing import can_heal_next_break, publish_report
from locator_healer.automation.run_previews import find_replay_preview
from locator_healer.automation.run_selection import find_run_base, get_skip_reason, select_jobs
from locator_healer.core.outcomes import Reason
from locator_healer.core.settings import Settings
from locator_healer.github.client import GitHubClient
from locator_healer.github.files import load_default_branch_settings
from locator_healer.github.models import WorkflowRun
from locator_healer.github.previews import PREVIEW_CONTEXT_PATTERN, PreviewDeployment
from locator_healer.github.run_jobs import FINISHED_CONCLUSIONS
from locator_healer.github.runs import FAILED_CONCLUSIONS, get_run
from locator_healer.review.branches import get_source_branch
from locator_healer.review.state import ReportBundle
from locator_healer.server.config import ServerConfig
from locator_healer.server.deliveries import InstalledRepository, WebhookDelivery
from locator_healer.server.heal_launcher import run_heal_subprocess
from locator_healer.server.heal_request import HealRequest
from locator_healer.server.installations import GitHubApp
from locator_healer.server.telemetry import FAILED_TEST_COUNTER, log_event

MAX_RUNS_PER_COMMIT = 100


class HealJob(TypedDict):
    """The argument of a `heal` job. The keys are a stored format."""

    version: Literal[1]
    key: str
    """The job id. Heals with the same inputs have the same key, so only the first runs."""
    repository: InstalledRepository
    run: int


class JobHandler:
    def __init__(self, config: ServerConfig, app: GitHubApp) -> None:
        self._config, self._app = config, app

    def handle_delivery(self, delivery: WebhookDelivery) -> list[HealJob]:
        """Apply the review rules to `delivery`, and return the heal jobs that it triggers."""
        repository = delivery["repository"]
        with self._app.create_client(repository) as client:
            settings = load_default_branch_settings(client)
            results = events.handle_event(client, delivery["event"], delivery["payload"], settings)
            retried_runs = [(run, delivery["id"]) for result in results for run in result.retry_run_ids]
            finished_runs = [
                (run.id, _compute_trigger_key(run, find_replay_preview(client, run, settings)))
                for run in _list_affected_runs(client, delivery)
                if _is_eligible(client, run, settings)
            ]
        return [
            HealJob(version=1, key=f"heal:{repository['id']}:{run}:{trigger_key}", repository=repository, run=run)
            for run, trigger_key in (*retried_runs, *finished_runs)
        ]

    def heal_run(self, heal_job: HealJob) -> None:
        repository, config = heal_job["repository"], self._config
        with self._app.create_client(repository) as client:
            run, settings = get_run(client, heal_job["run"]), load_default_branch_settings(client)
            if not _is_eligible(client, run, settings):
                return  # a re-run has started, and its completion triggers another delivery
            jobs = select_jobs(client, run, is_test_workflow=False)
            if not jobs:
                return
            preview = find_replay_preview(client, run, settings)
            base = find_run_base(client, run) if jobs.failed_jobs else None
        request = HealRequest(
            token=self._app.create_read_only_token(repository),
            repository=repository["name"],
            api_url=config.resolved_api_url,
            run=run,
            jobs=jobs,
            base=base,
            settings=settings,
            start_time=time.monotonic(),
            timeout_seconds=config.job_minutes * 60,
            preview_url=preview.url,
            preview_note=preview.note,
            session=config.find_session(repository["name"]),
            private_networks=config.private_networks,
            sandbox=config.chromium_sandbox,
        )
        for bundle in run_heal_subprocess(request):
            if preview.is_pending and all(result.reason is Reason.PAGE_NOT_REACHED for result in bundle.report.results):
                # Its deployment status starts another heal.
                log_event("waiting for the preview", repository=repository["name"], run=run.id)
            else:
                self._publish_report(repository, bundle, settings)

    def _publish_report(self, repository: InstalledRepository, bundle: ReportBundle, settings: Settings) -> None:
        report = bundle.report
        with self._app.create_client(repository) as client:
            result = publish_report(client, bundle, settings)
        for failure_result in report.results:
            FAILED_TEST_COUNTER.labels(failure_result.outcome, failure_result.reason).inc()
        log_event("published", repository=repository["name"], run=bundle.origin.run, url=result.url, notes=report.notes)

    def reconcile_repository(self, repository: InstalledRepository) -> None:
        with self._app.create_client(repository) as client:
            events.reconcile_all_proposals(client, load_default_branch_settings(client))


def _list_affected_runs(client: GitHubClient, delivery: WebhookDelivery) -> Iterable[WorkflowRun]:
    """Return the completed run, or the failed runs of a deployed commit: a preview may follow the failure."""
    payload = delivery["payload"]
    match delivery["event"]:
        case "workflow_run":
            return [WorkflowRun.model_validate(payload["workflow_run"])]
        case "deployment_status" if payload["deployment_status"]["state"] in ("success", "failure", "error"):
            return _list_failed_runs(client, payload["deployment"]["sha"])
        case "status" if payload["state"] != "pending" and PREVIEW_CONTEXT_PATTERN.search(payload["context"]):
            return _list_failed_runs(client, payload["sha"])
    return []


def _list_failed_runs(client: GitHubClient, commit: str) -> Iterator[WorkflowRun]:
    runs = client.iterate_items("actions/runs", WorkflowRun, "workflow_runs", head_sha=commit)
    oldest_first = reversed(list(islice(runs, MAX_RUNS_PER_COMMIT)))
    return filter(_has_failed, {(run.workflow_id, run.head_branch): run for run in oldest_first}.values())


def _is_eligible(client: GitHubClient, run: WorkflowRun, settings: Settings) -> bool:
    """A passing run is eligible, because it may contain retried tests. A fork's artifacts are never trusted."""
    if run.conclusion not in FINISHED_CONCLUSIONS or not run.head_branch:
        return False
    # A snapshot shows only a test's first broken locator, so a failed run of the heal branch may show the next one.
    if get_skip_reason(run, is_untrusted_fork=run.is_from_fork(client.repository), allow_heal_branch=_has_failed(run)):
        return False
    return not get_source_branch(run.head_branch) or can_heal_next_break(client, run.head_branch, settings)


def _has_failed(run: WorkflowRun) -> bool:
    return run.conclusion in FAILED_CONCLUSIONS


def _compute_trigger_key(run: WorkflowRun, preview: PreviewDeployment) -> str:
    # Stored job ids hold the hash of exactly this text. Another text would repeat finished heals.
    text = "Preview(url={!r}, note={!r}, pending={!r}, of_commit={!r}, per_commit={!r})".format(*astuple(preview))
    return f"{run.run_attempt}:{hashlib.sha256(text.encode()).hexdigest()[:12]}"
