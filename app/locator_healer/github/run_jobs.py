"""Lists a workflow run's jobs with the names of their steps."""

from typing import Literal

from locator_healer.core.report import FrozenModel
from locator_healer.github.client import GitHubClient
from locator_healer.github.models import WorkflowJob, WorkflowRun
from locator_healer.github.runs import FAILED_CONCLUSIONS, HEALER_NAME_PREFIX

FINISHED_CONCLUSIONS = ("success", *FAILED_CONCLUSIONS)


class WorkflowJobStep(FrozenModel):
    name: str


class JobWithSteps(WorkflowJob):
    steps: tuple[WorkflowJobStep, ...] = ()


def list_run_jobs(client: GitHubClient, run: WorkflowRun, attempts: Literal["latest", "all"]) -> list[JobWithSteps]:
    """Return the jobs that passed, failed or timed out, excluding the healer's."""
    jobs = client.iterate_items(f"actions/runs/{run.id}/jobs", JobWithSteps, "jobs", filter=attempts)
    return [
        job for job in jobs if job.conclusion in FINISHED_CONCLUSIONS and not job.name.startswith(HEALER_NAME_PREFIX)
    ]
