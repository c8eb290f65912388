"""The `/heal` commands in comments."""

import pytest

from tests.support.review import (
    HEAL_BRANCH,
    LOGIN,
    SEARCH,
    SPEC_SOURCE,
    TAX,
    TOTAL,
    build_runner_log,
    list_healer_comments,
    make_edit,
)


def test_picked_option_is_committed_and_verified_before_merging(harness, repo):
    harness.publish_failure(LOGIN)
    assert "@maintainer Edit 1 now uses option 2" in harness.post_comment("/heal pick 2")
    assert harness.read_spec() == SPEC_SOURCE.replace("#login-btn", "#login-submit")
    assert "awaits CI" in harness.pull.body
    repo.add_check(repo.get_branch_sha(HEAL_BRANCH), "lint", "success")
    harness.approve_pull()
    assert not harness.pull.merged_at
    harness.add_ci_run()
    harness.approve_pull()
    assert "#login-submit" in harness.read_spec("feature")


def test_failing_pick_reverts_to_the_verified_option(harness):
    harness.publish_failure(LOGIN)
    harness.post_comment("/heal pick 1 2")
    harness.add_ci_run("failure", build_runner_log([], "logs in", "locator('#login-submit')"))
    assert LOGIN.chosen_option.locator in harness.read_spec()


def test_pick_is_refused_if_the_options_changed_after_the_comment(harness, repo, github):
    harness.publish_failure(LOGIN)
    comment_event = repo.comment(harness.pull.number, "/heal pick 1 2")
    github.advance_clock(minutes=1)
    harness.publish_failure(make_edit("logs in", LOGIN.old_locator, LOGIN.chosen_option.locator, "getByText('Other')"))
    harness.deliver_event(comment_event)
    assert "changed after you wrote this" in list_healer_comments(harness.pull)[-1]
    assert LOGIN.chosen_option.locator in harness.read_spec()


@pytest.mark.parametrize(("arguments", "accepted_count"), [("2", 1), ("2, 3", 2), ("group 3", 2), ("all", 2)])
def test_accepting_held_edits_records_the_user(harness, repo, arguments, accepted_count):
    harness.publish_failure(LOGIN, TOTAL, TAX)
    harness.post_comment(f"/heal accept {arguments}")
    assert harness.read_spec().count("#sum") == harness.pull.body.count("accepted by `maintainer`") == accepted_count
    assert "Edits-taken-by: maintainer" in repo.storage.text("show", "--no-patch", repo.get_branch_sha(HEAL_BRANCH))


def test_rejected_edit_is_excluded_until_retry(harness):
    harness.publish_failure(LOGIN, SEARCH)
    harness.post_comment("/heal reject 2")
    assert "left out (1)" in harness.publish_failure(LOGIN, SEARCH).summary
    assert SEARCH.old_locator in harness.read_spec()
    harness.post_comment("/heal retry")
    assert SEARCH.chosen_option.locator in harness.read_spec()


@pytest.mark.parametrize("action", ["/heal reject", "/heal reject 1", "close"])
def test_rejected_proposal_stays_closed_until_retry(harness, repo, action):
    harness.publish_failure(LOGIN)
    if action == "close":
        harness.deliver_event(repo.close(harness.pull.number))
    else:
        harness.post_comment(action)
    assert "`/heal retry`" in list_healer_comments(harness.source)[0]
    run = repo.add_run("feature")
    harness.publish_failure(LOGIN, run=run)
    assert ([pull.state for pull in harness.pulls], repo.get_branch_sha(HEAL_BRANCH)) == (["closed"], None)
    (result,) = harness.deliver_event(repo.comment(harness.pull.number, "/heal retry"))
    assert [pull.state for pull in harness.pulls] == ["closed", "open"]
    assert result.retry_run_ids[0] == run["id"]


def test_rejection_does_not_affect_another_edit_or_branch(harness):
    harness.publish_failure(LOGIN)
    harness.post_comment("/heal reject")
    harness.publish_failure(LOGIN, SEARCH)
    assert harness.read_spec() == SPEC_SOURCE.replace(SEARCH.old_locator, SEARCH.chosen_option.locator)
    harness.publish_failure(LOGIN, branch="main")
    assert LOGIN.chosen_option.locator in harness.read_spec("locator-healer/main")


def test_close_by_a_bot_is_not_a_rejection(harness, repo):
    harness.publish_failure(LOGIN)
    harness.deliver_event(repo.close(harness.pull.number, "stale[bot]"))
    assert [pull.state for pull in harness.pulls] == ["closed", "open"]


def test_users_without_write_access_get_one_reply(harness):
    harness.publish_failure(LOGIN)
    for user in ("triager", "stranger"):
        harness.post_comment("/heal reject", user=user)
    (reply,) = list_healer_comments(harness.pull)
    assert "need write access" in reply and harness.pull.state == "open"


def test_fork_pull_request_cannot_affect_a_branch_with_the_same_name(harness, repo):
    harness.publish_failure(LOGIN)
    fork_pull = repo.open_pull("feature", fork="outsider/shop")
    harness.post_comment("/heal reject", fork_pull)
    harness.deliver_event(repo.close(fork_pull.number))
    harness.add_ci_run(branch="feature", head_repository={"full_name": "outsider/shop"})
    harness.reconcile_all()
    assert (harness.pull.state, list_healer_comments(fork_pull)) == ("open", [])


def test_comment_with_one_invalid_command_changes_nothing(harness):
    harness.publish_failure(LOGIN, TOTAL)
    assert "the options of edit 1 are 1, 2" in harness.post_comment("/heal accept 2\n/heal pick 1 9")
    assert "#sum" not in harness.read_spec()
    assert "The commands are" in harness.post_comment("/heal please")


def test_redelivered_command_is_applied_once(harness, repo):
    harness.publish_failure(LOGIN, SEARCH)
    reject_event = repo.comment(harness.pull.number, "/heal reject 2")
    harness.deliver_event(reject_event)
    harness.post_comment("/heal retry")
    harness.deliver_event(reject_event)
    assert SEARCH.chosen_option.locator in harness.read_spec()
    assert len(list_healer_comments(harness.pull)) == 2
