"""Approval with the `heal-approved` label."""

import pytest

from locator_healer.automation import events
from locator_healer.core.outcomes import Reason
from tests.support.review import (
    HEAL_BRANCH,
    LOGIN,
    SEARCH,
    SPEC_SOURCE,
    TOTAL,
    build_runner_log,
    list_healer_comments,
    make_edit,
)

UNVERIFIED_EDIT = make_edit("logs in", LOGIN.old_locator, LOGIN.chosen_option.locator, reason=Reason.NOT_YET_VERIFIED)


def assert_refused(harness, expected_message):
    assert (harness.pull.merged_at, harness.pull.labels, harness.read_spec("feature")) == (None, [], SPEC_SOURCE)
    assert expected_message in list_healer_comments(harness.pull)[-1]


def test_approval_with_passing_checks_merges_and_deletes_all_refs(harness, repo):
    harness.publish_failure(LOGIN)
    harness.add_ci_run()
    harness.approve_pull()
    assert LOGIN.chosen_option.locator in harness.read_spec("feature")
    assert sorted(repo.storage.refs) == ["refs/heads/feature", "refs/heads/main"]
    assert "The edits were merged" in list_healer_comments(harness.source)[0]


def test_manual_merge_keeps_held_edits(harness, repo):
    harness.publish_failure(LOGIN, TOTAL)
    harness.deliver_event(repo.merge(harness.pull.number, method="merge"))
    assert repo.get_branch_sha(HEAL_BRANCH) is None
    assert "1 edit held" in list_healer_comments(harness.source)[0]


@pytest.mark.parametrize("user", ["triager", "stranger", "some-app[bot]"])
def test_approval_without_write_access_is_revoked(harness, user):
    harness.publish_failure(LOGIN)
    harness.add_ci_run()
    harness.approve_pull(user)
    assert_refused(harness, "write access")


@pytest.mark.parametrize(
    ("conclusion", "expected_message"), [(None, "when its checks pass"), ("action_required", "has not started")]
)
def test_approval_waits_for_pending_checks(harness, repo, conclusion, expected_message):
    harness.publish_failure(LOGIN)
    run = harness.add_ci_run(conclusion)
    harness.approve_pull()
    harness.reconcile_all()
    (comment,) = list_healer_comments(harness.pull)
    assert expected_message in comment and not harness.pull.merged_at
    harness.deliver_event(repo.finish_run(run, "success", {"e2e": ("success", build_runner_log())}))
    assert harness.pull.merged_at


def test_approval_waits_for_an_external_status(harness, repo):
    harness.publish_failure(LOGIN)
    harness.add_ci_run()
    repo.add_status(repo.get_branch_sha(HEAL_BRANCH), "coverage", "pending")
    harness.approve_pull()
    assert not harness.pull.merged_at
    harness.deliver_event(repo.add_status(repo.get_branch_sha(HEAL_BRANCH), "coverage"))
    assert harness.pull.merged_at


def test_skipped_and_own_checks_do_not_count_as_passing(harness, repo):
    harness.publish_failure(LOGIN)
    repo.add_check(repo.get_branch_sha(HEAL_BRANCH), "optional", "skipped")
    harness.add_ci_run(workflow="locator-healer")
    own_run = harness.add_ci_run(workflow="Reviewing")
    event = repo.label(harness.pull.number, "heal-approved")
    events.handle_event(harness.client, event.name, event.payload, harness.settings, own_run["path"])
    assert_refused(harness, "no CI ran")


def test_checks_failing_because_of_held_edits_are_explained(harness):
    harness.publish_failure(LOGIN, TOTAL)
    harness.add_ci_run("failure")
    harness.approve_pull()
    assert_refused(harness, "`/heal accept` (edit 2)")


@pytest.mark.parametrize("branch", [HEAL_BRANCH, "feature"])
def test_any_push_revokes_an_approval(harness, branch):
    harness.publish_failure(LOGIN)
    harness.add_ci_run(None)
    harness.approve_pull()
    harness.push_files(branch, {"more.js": "1"})
    harness.add_ci_run()
    assert_refused(harness, "changed after it was approved")


def test_label_event_delivered_after_a_push_approves_nothing(harness, repo):
    harness.publish_failure(LOGIN)
    label_event = repo.label(harness.pull.number, "heal-approved")
    repo.commit(HEAL_BRANCH, {"more.js": "1"})
    harness.add_ci_run()
    assert not harness.pull.merged_at
    harness.deliver_event(label_event)
    assert_refused(harness, "changed after it was approved")


def test_push_just_before_the_merge_prevents_it(harness, repo, github):
    harness.publish_failure(LOGIN)
    harness.add_ci_run()
    github.before_call = lambda call: call.operation == "pulls/merge" and repo.commit(HEAL_BRANCH, {"more.js": "1"})
    harness.approve_pull()
    assert_refused(harness, "changed after it was approved")


def test_stale_writer_event_does_not_authorize_a_triager_label(harness, repo):
    harness.publish_failure(LOGIN)
    harness.add_ci_run()
    first_event = repo.label(harness.pull.number, "heal-approved")
    repo.remove_label(harness.pull.number, "heal-approved")
    repo.label(harness.pull.number, "heal-approved", "triager")
    harness.deliver_event(first_event)
    assert not harness.pull.merged_at


def test_removed_label_merges_nothing(harness, repo):
    harness.publish_failure(LOGIN)
    run = harness.add_ci_run(None)
    harness.approve_pull()
    repo.remove_label(harness.pull.number, "heal-approved")
    harness.deliver_event(repo.finish_run(run, "success"))
    assert not harness.pull.merged_at


def test_label_is_removed_if_its_event_was_lost(harness, repo, github):
    harness.publish_failure(LOGIN)
    harness.add_ci_run()
    repo.label(harness.pull.number, "heal-approved")
    github.advance_clock(days=1)
    harness.reconcile_all()
    assert_refused(harness, "never reached the healer")


def test_expired_proposal_is_not_merged(harness, github):
    harness.publish_failure(LOGIN)
    harness.add_ci_run()
    github.advance_clock(days=15)
    harness.approve_pull()
    assert_refused(harness, "no longer proposed")


def test_retargeted_pull_request_is_not_merged(harness):
    harness.publish_failure(LOGIN)
    harness.add_ci_run()
    harness.pull.base = "main"
    harness.approve_pull()
    assert_refused(harness, "targets another base branch")


def test_branch_protection_blocks_the_merge(harness, repo):
    repo.merge_block = "At least 1 approving review is required by reviewers with write access."
    harness.publish_failure(LOGIN)
    harness.add_ci_run()
    harness.approve_pull()
    assert_refused(harness, "At least 1 approving review")


def test_merge_queue_is_used(harness, repo):
    repo.merge_queue = []
    harness.publish_failure(LOGIN)
    harness.add_ci_run()
    harness.approve_pull()
    assert (repo.merge_queue, harness.pull.labels) == ([harness.pull.number], ["heal-approved"])


def test_unverified_edit_needs_its_own_test_to_pass_in_ci(harness):
    harness.publish_failure(UNVERIFIED_EDIT, method="snapshot")
    assert "were not run with this edit" in harness.pull.body
    assert "page snapshot in the run's trace" in harness.pull.body
    harness.add_ci_run(log=build_runner_log(passed=["searches"]))
    harness.approve_pull()
    assert_refused(harness, "CI does not show that the tests of edit 1 passed")
    harness.add_ci_run()
    assert "passed in CI" in harness.pull.body
    harness.approve_pull()
    assert harness.pull.merged_at


def test_edit_that_fails_in_ci_is_withdrawn(harness):
    harness.publish_failure(UNVERIFIED_EDIT, SEARCH)
    harness.add_ci_run("failure", build_runner_log(["searches"], "logs in", LOGIN.chosen_option.locator))
    assert harness.read_spec() == SPEC_SOURCE.replace(SEARCH.old_locator, SEARCH.chosen_option.locator)
    assert "Withdrawn" in list_healer_comments(harness.pull)[0]


def test_edit_is_kept_if_its_test_fails_at_a_later_locator(harness):
    harness.publish_failure(UNVERIFIED_EDIT)
    harness.add_ci_run("failure", build_runner_log([], "logs in"))
    assert LOGIN.chosen_option.locator in harness.read_spec()
    assert "fails at a later step" in harness.pull.body
