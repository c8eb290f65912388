"""The healer's operations on GitHub, each with faults injected into its API calls."""

import re
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from locator_healer.automation.publishing import publish_report
from tests.support.github import FakeGitHub
from tests.support.review import LOGIN, SPEC, TOTAL, ReviewHarness, create_fake_client


class SimulatedKill(BaseException):
    pass


# Each flow prepares the harness, and returns the operation that is then run with faults and repeated.
def prepare_pull_request(harness):
    return partial(publish_report, harness.client, harness.build_report_bundle(LOGIN, TOTAL), harness.settings)


def prepare_issue(harness):
    return partial(publish_report, harness.client, harness.build_report_bundle(TOTAL, branch="main"), harness.settings)


def prepare_pick(harness):
    harness.publish_failure(LOGIN, TOTAL)
    return partial(harness.deliver_event, harness.repo.comment(2, "/heal pick 1 2\n/heal accept 2"))


def prepare_merge(harness):
    harness.publish_failure(LOGIN)
    harness.add_ci_run()
    return partial(harness.deliver_event, harness.repo.label(2, "heal-approved"))


def prepare_rejected_label(harness):
    harness.publish_failure(LOGIN)
    return partial(harness.deliver_event, harness.repo.label(2, "heal-approved", "triager"))


def prepare_expiry(harness):
    harness.publish_failure(LOGIN)
    harness.github.advance_clock(days=15)
    return harness.reconcile_all


def prepare_move_to_base(harness):
    harness.publish_failure(LOGIN)
    return partial(harness.deliver_event, harness.repo.merge(1))


FLOWS = (
    prepare_pull_request,
    prepare_issue,
    prepare_pick,
    prepare_merge,
    prepare_rejected_label,
    prepare_expiry,
    prepare_move_to_base,
)


@contextmanager
def start_flow(flow):
    with TemporaryDirectory() as directory, FakeGitHub(Path(directory)) as github:
        repo = github.create_repository()
        with create_fake_client(repo) as client:
            harness = ReviewHarness(repo, client)
            yield harness, flow(harness)


def run_without_faults(flow):
    """Return the end state of `flow` and its API calls."""
    with start_flow(flow) as (harness, run_operation):
        start = len(harness.github.calls)
        run_operation()
        calls = harness.github.calls[start:]
        return capture_end_state(harness), calls


def run_with_fault(flow, fault, call_index):
    """Return the end state of `flow` when the call at `call_index` meets `fault`. After a kill it is run again."""
    with start_flow(flow) as (harness, run_operation):
        if fault == "kill":
            with suppress(SimulatedKill), _kill_after_call(harness, len(harness.github.calls) + call_index):
                run_operation()
                raise AssertionError("it was not killed")
        else:
            harness.github.inject_fault(fault, call_index)
        run_operation()
        return capture_end_state(harness)


def run_with_every_call_failing_once(flow, fault):
    with start_flow(flow) as (harness, run_operation):
        failed_requests = set()

        def inject_fault_once(call):
            request = repr((call.operation, call.path, call.query, call.body))
            failed_requests.symmetric_difference_update({request})
            if request in failed_requests:
                harness.github.inject_fault(fault)

        harness.github.before_call = inject_fault_once
        run_operation()
        harness.github.before_call = None
        return capture_end_state(harness)


@contextmanager
def _kill_after_call(harness, call):
    """Raise `SimulatedKill` after GitHub has handled `call`, so that the caller gets no response."""
    send = harness.client._send_request

    def send_then_kill(*request, **options):
        try:
            return send(*request, **options)
        finally:
            if len(harness.github.calls) > call:
                raise SimulatedKill

    harness.client._send_request = send_then_kill
    try:
        yield
    finally:
        del harness.client._send_request


def capture_end_state(harness):
    """Return everything visible or stored, with hashes, ports and dates masked."""
    repo = harness.repo
    threads = [
        (
            thread.title,
            thread.state,
            bool(thread.merged_at),
            thread.labels,
            thread.reviewers,
            thread.body,
            [comment["body"] for comment in thread.comments],
        )
        for thread in repo.threads.values()
    ]
    branches = {ref: repo.read(sha, SPEC) for ref, sha in sorted(repo.storage.refs.items()) if "/heads/" in ref}
    caches = {"bot_commits", "ci_verdict_key"}  # a second run may leave an unused commit, or look at CI once more
    stored = [harness.load_proposal(branch).model_dump_json(exclude=caches) for branch in ("feature", "main")]
    parts = map(str, [*threads, branches, len(repo.storage.refs), *stored])
    return [
        re.sub(r"[0-9a-f]{40}|:\d{4,5}/|\d{4}-\d\d-\d\d(T[\d:]+Z)?|\d{14}|\d+ \w+ \d{4}", "…", part) for part in parts
    ]
