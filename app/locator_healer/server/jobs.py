"""The durable jobs. DBOS repeats an interrupted step, so every step is idempotent.

Stored jobs outlive an upgrade. Keep each job's name and arguments, and the names, order and results of its steps.
"""

import logging
import time
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, TypedDict

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID

from locator_healer.automation.subprocess_errors import is_transient_error
from locator_healer.core.errors import InputError
from locator_healer.github.client import GitHubError
from locator_healer.server.config import ServerConfig
from locator_healer.server.deliveries import InstalledRepository, WebhookDelivery
from locator_healer.server.installations import GitHubApp
from locator_healer.server.job_handler import HealJob, JobHandler
from locator_healer.server.job_store import DELIVERY_JOB_NAME, QUEUE_NAME, format_delivery_job_id
from locator_healer.server.telemetry import JOB_SECONDS, log_event

CATCH_UP_SCHEDULE = "*/5 * * * *"
EXPIRY_SCHEDULE = "17 */6 * * *"
"""Each sweep costs a few requests for every repository."""
REDELIVERY_WINDOW = timedelta(days=3)
JOB_RETENTION = timedelta(days=8)
"""Longer than the redelivery window of GitHub Enterprise Server."""
RETRY_DELAYS = (1, 30, 120, 600, 1800, 3600, 4 * 3600)
"""Seconds between the attempts of a job after an outage, a rate limit or a revoked token."""
MAX_RECOVERIES = 10
"""A job that was running during this many worker crashes may be their cause, and is abandoned."""

_POLL_SECONDS = 0.1
_CATCH_UP_JOB = "catch-up"
_CATCH_UP_OVERLAP = timedelta(minutes=10)
_FINISHED_STATUSES = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
_DELETE_BATCH_SIZE = 1000

_app: GitHubApp
_handler: JobHandler


class _JobAttemptResult(TypedDict):
    heals: list[HealJob]
    again_in: float | None


def start_job_queue(config: ServerConfig) -> None:
    global _app, _handler  # DBOS calls plain functions, with only their stored arguments
    _app = GitHubApp(config)
    _handler = JobHandler(config, _app)
    DBOS.launch()
    # Each repository is a partition, which runs one job at a time. Free slots go to any waiting partition.
    DBOS.register_queue(
        QUEUE_NAME,
        worker_concurrency=config.jobs,
        partition_concurrency=1,
        polling_interval_sec=_POLL_SECONDS,
        on_conflict="always_update",
    )
    schedules = ((_CATCH_UP_JOB, run_catch_up_job, CATCH_UP_SCHEDULE), ("expiry", run_expiry_job, EXPIRY_SCHEDULE))
    DBOS.apply_schedules(
        [{"schedule_name": name, "workflow_fn": job, "schedule": schedule} for name, job, schedule in schedules]
    )
    now = datetime.now(UTC)
    DBOS.start_workflow(run_catch_up_job, now, None)
    with SetWorkflowID(f"expiry-at-start:{now.date()}"):  # once a day, however often the worker starts
        DBOS.start_workflow(run_expiry_job, now, None)


@DBOS.workflow(name=DELIVERY_JOB_NAME, max_recovery_attempts=MAX_RECOVERIES)
def run_delivery_job(delivery: WebhookDelivery, retry_count: int = 0) -> None:
    _enqueue_follow_up_jobs(_handle_delivery(delivery, retry_count), run_delivery_job, delivery, retry_count)


@DBOS.workflow(name="heal", max_recovery_attempts=MAX_RECOVERIES)
def run_heal_job(heal_job: HealJob, retry_count: int = 0) -> None:
    _enqueue_follow_up_jobs(_heal_run(heal_job, retry_count), run_heal_job, heal_job, retry_count)


@DBOS.workflow(name="sweep", max_recovery_attempts=MAX_RECOVERIES)
def run_sweep_job(repository: InstalledRepository) -> None:
    _reconcile_repository(repository)


@DBOS.workflow(name="expiry")
def run_expiry_job(_scheduled_time: datetime, _context: Any) -> None:
    _delete_old_jobs()
    for repository in _list_repositories():
        _enqueue_job(f"{DBOS.workflow_id}:{repository['id']}", repository, run_sweep_job, repository)


@DBOS.workflow(name=_CATCH_UP_JOB)
def run_catch_up_job(_scheduled_time: datetime, _context: Any) -> None:
    _request_redeliveries()


def _enqueue_follow_up_jobs(
    attempt_result: _JobAttemptResult, job: Callable[..., None], argument: Mapping[str, Any], retry_count: int
) -> None:
    """Enqueue the triggered heals and any retry. A retry waits in the queue, so that it occupies no worker slot."""
    for heal_job in attempt_result["heals"]:
        _enqueue_job(heal_job["key"], heal_job["repository"], run_heal_job, heal_job)
    if attempt_result["again_in"] is not None:
        _enqueue_job(
            f"{DBOS.workflow_id}+",
            argument["repository"],
            job,
            argument,
            retry_count + 1,
            delay=attempt_result["again_in"],
        )


def _enqueue_job(
    job_id: str,
    repository: InstalledRepository,
    job: Callable[..., None],
    *arguments: object,
    delay: float | None = None,
) -> None:
    with SetWorkflowID(job_id), SetEnqueueOptions(queue_partition_key=str(repository["id"]), delay_seconds=delay):
        DBOS.enqueue_workflow(QUEUE_NAME, job, *arguments)


@DBOS.step(name="_review")
def _handle_delivery(delivery: WebhookDelivery, retry_count: int) -> _JobAttemptResult:
    return _run_attempt(
        delivery["event"], delivery["repository"], lambda: _handler.handle_delivery(delivery), retry_count
    )


@DBOS.step(name="_heal")
def _heal_run(heal_job: HealJob, retry_count: int) -> _JobAttemptResult:
    return _run_attempt("heal", heal_job["repository"], lambda: _handler.heal_run(heal_job), retry_count)


@DBOS.step(name="_sweep")
def _reconcile_repository(repository: InstalledRepository) -> None:
    """A failed sweep is not retried: the next scheduled one replaces it."""
    _run_attempt("sweep", repository, lambda: _handler.reconcile_repository(repository), len(RETRY_DELAYS))


@DBOS.step(name="_repositories")
def _list_repositories() -> list[InstalledRepository]:
    return list(_app.list_repositories())


@DBOS.step(name="_ask_again")
def _request_redeliveries() -> None:
    """Errors propagate and fail the job, so that the next one searches from the same start time."""
    since = datetime.now(UTC) - REDELIVERY_WINDOW
    for last_job in DBOS.list_workflows(name=_CATCH_UP_JOB, status="SUCCESS", sort_desc=True, limit=1):
        since = max(since, datetime.fromtimestamp((last_job.created_at or 0) / 1000, UTC) - _CATCH_UP_OVERLAP)
    redelivery_count = _app.request_redeliveries(
        since, lambda guid: DBOS.get_workflow_status(format_delivery_job_id(guid)) is not None
    )
    log_event(
        "asked again for missed deliveries",
        logging.INFO if redelivery_count else logging.DEBUG,
        deliveries=redelivery_count,
    )


@DBOS.step(name="_forget_old_jobs")
def _delete_old_jobs() -> None:
    cutoff = (datetime.now(UTC) - JOB_RETENTION).isoformat()
    while old_jobs := DBOS.list_workflows(
        status=_FINISHED_STATUSES, end_time=cutoff, limit=_DELETE_BATCH_SIZE, load_input=False, load_output=False
    ):
        DBOS.delete_workflows([job.workflow_id for job in old_jobs])


def _run_attempt(
    kind: str, repository: InstalledRepository, run_job: Callable[[], list[HealJob] | None], retry_count: int
) -> _JobAttemptResult:
    """Run, time and log one attempt. Only a transient error schedules a retry."""
    start_time = time.monotonic()
    attempt_result = _JobAttemptResult(heals=[], again_in=None)

    def record_result(result: str, level: int, **extra_fields: object) -> None:
        seconds = time.monotonic() - start_time
        JOB_SECONDS.labels(kind, result).observe(seconds)
        fields = {"job": DBOS.workflow_id, "kind": kind, "repository": repository["name"], "seconds": round(seconds, 2)}
        log_event(f"job {result}", level, **fields, **extra_fields)

    try:
        attempt_result["heals"] = run_job() or []
        record_result("done", logging.INFO)
    except InputError as error:
        _app.invalidate_token(repository)
        if is_transient_error(error) and retry_count < len(RETRY_DELAYS):
            retry_after = error.retry_after if isinstance(error, GitHubError) else None
            attempt_result["again_in"] = max(RETRY_DELAYS[retry_count], retry_after or 0)
        record_result("postponed" if attempt_result["again_in"] else "refused", logging.WARNING, reason=str(error))
    except Exception:
        record_result("failed", logging.ERROR)
    return attempt_result
