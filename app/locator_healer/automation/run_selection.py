"""Decides from metadata alone whether a run is healed, which of its jobs are read, and what it is compared with."""

import re

from locator_healer.core.report import FrozenModel
from locator_healer.github.client import GitHubClient
from locator_healer.github.files import get_default_branch
from locator_healer.github.models import WorkflowJob, WorkflowRun
from locator_healer.github.run_jobs import JobWithSteps, list_run_jobs
from locator_healer.github.runs import FAILED_CONCLUSIONS
from locator_healer.github.threads import list_branch_pulls
from locator_healer.review.branches import get_source_branch

MAX_FLAKY_CANDIDATES = 20

_END_TO_END_NAME = re.compile(r"playwright|cypress|e2e|end.to.end", re.IGNORECASE)
_TEST_JOB_NAME = re.compile(r"test|trace|report|result|screenshot", re.IGNORECASE)


class JobSelection(FrozenModel):
    """The jobs whose logs are downloaded. It is falsy if there are none."""

    failed_jobs: tuple[WorkflowJob, ...]
    flaky_candidates: tuple[WorkflowJob, ...]
    """Other jobs, whose logs may show a retried test."""
    may_have_reports: bool
    """Whether the artifacts are searched for failures if the logs of `failed_jobs` show none."""

    def __bool__(self) -> bool:
        return bool(self.failed_jobs or self.flaky_candidates)


class RunBase(FrozenModel):
    """The code from before the change that a run tested."""

    branches: tuple[str, ...]
    """The pull request's base branch, if any, then the default branch. The baseline is searched in this order."""
    ancestor_depth: int
    """If not 0, the application's diff starts this many commits before the run's, instead of at `branches[0]`."""


def get_skip_reason(run: WorkflowRun, *, is_untrusted_fork: bool, allow_heal_branch: bool = False) -> str:
    """Return why `run` must not be healed, or an empty string."""
    if is_untrusted_fork:
        return "The run is from a fork, and a fork's code is never run where there are secrets or a write token."
    if get_source_branch(run.head_branch or "") and not allow_heal_branch:
        return "The run is on the healer's own branch, which is never healed."
    return ""


def select_jobs(client: GitHubClient, run: WorkflowRun, *, is_test_workflow: bool) -> JobSelection:
    """Select the jobs of `run` to read.

    `is_test_workflow` is true if the user chose this workflow, as for the Action. The App receives the runs of every
    workflow, so to conserve its rate limit it reads passing jobs and report artifacts only for end-to-end suites.
    """
    jobs = list_run_jobs(client, run, "latest")
    failed_jobs = []
    if is_test_workflow or run.conclusion in FAILED_CONCLUSIONS:  # `continue-on-error` lets a run pass despite them
        failed_jobs = [job for job in jobs if job.conclusion in FAILED_CONCLUSIONS]
    flaky_candidates = []
    if not get_source_branch(run.head_branch or ""):
        test_jobs = _select_test_jobs(run, jobs, is_test_workflow=is_test_workflow)
        flaky_candidates = [job for job in test_jobs if job not in failed_jobs]
        if test_jobs and run.run_attempt > 1:
            flaky_candidates = _add_earlier_failures(client, run, test_jobs, flaky_candidates)
    return JobSelection(
        failed_jobs=tuple(failed_jobs),
        flaky_candidates=tuple(flaky_candidates[:MAX_FLAKY_CANDIDATES]),
        may_have_reports=any(is_test_workflow or _is_end_to_end(run, job) for job in failed_jobs),
    )


def find_run_base(client: GitHubClient, run: WorkflowRun) -> RunBase:
    """A heal branch has the base of its source branch, which it extends by one commit."""
    source_branch = get_source_branch(run.head_branch or "")
    branch = source_branch or run.head_branch
    pulls = list_branch_pulls(client, branch, "open") if branch else []
    branches = tuple(dict.fromkeys([*(pull.base.ref for pull in pulls[:1]), get_default_branch(client)]))
    if branch != branches[0]:
        return RunBase(branches=branches, ancestor_depth=0)
    # The branch is its own base, so the change is its last commit.
    return RunBase(branches=branches, ancestor_depth=2 if source_branch else 1)


def _select_test_jobs(run: WorkflowRun, jobs: list[JobWithSteps], *, is_test_workflow: bool) -> list[JobWithSteps]:
    if not is_test_workflow:
        return [job for job in jobs if _is_end_to_end(run, job)]
    return [job for job in jobs if _END_TO_END_NAME.search(job.name) or _TEST_JOB_NAME.search(job.name)] or jobs


def _add_earlier_failures(
    client: GitHubClient, run: WorkflowRun, test_jobs: list[JobWithSteps], candidates: list[JobWithSteps]
) -> list[JobWithSteps]:
    """Add the failed jobs of earlier attempts. They and their re-runs come first, so that the limit keeps them."""
    test_job_names = {job.name for job in test_jobs}
    earlier_failures = [
        job
        for job in list_run_jobs(client, run, "all")
        if job.conclusion in FAILED_CONCLUSIONS and job.name in test_job_names and job not in test_jobs
    ]
    rerun_names = {job.name for job in earlier_failures}
    return sorted([*candidates, *earlier_failures], key=lambda job: (job.name not in rerun_names, job.name))


def _is_end_to_end(run: WorkflowRun, job: JobWithSteps) -> bool:
    names = (run.name or "", run.path, job.name, *(step.name for step in job.steps))
    return any(map(_END_TO_END_NAME.search, names))
