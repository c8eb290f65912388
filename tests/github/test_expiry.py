"""Expiry and automatic closing of proposals."""

from locator_healer.core.settings import ExpirySettings, Settings
from tests.support.review import HEAL_BRANCH, LOGIN, SEARCH, SPEC, SPEC_SOURCE, TOTAL, list_healer_comments


def test_proposal_expires_after_five_runs_counting_one_per_day(harness, repo, github):
    harness.publish_failure(LOGIN)
    for day in range(5):
        assert harness.pull.state == "open"
        assert f"after {5 - day} more run" in harness.pull.body
        github.advance_clock(days=1)
        repo.add_run("feature", workflow="Lint")
        repo.add_run("feature")
        harness.publish_failure(LOGIN)
    (pull,) = harness.pulls
    assert (pull.state, pull.title) == ("closed", "Heal 1 test locator (expired)")
    assert repo.get_branch_sha(HEAL_BRANCH) is None
    (comment,) = list_healer_comments(pull)
    assert "@author This expired after 5 further runs" in comment
    assert harness.read_spec("feature") == SPEC_SOURCE


def test_proposal_expires_after_fourteen_days_despite_updates(harness, github):
    harness.publish_failure(LOGIN)
    github.advance_clock(days=13)
    harness.publish_failure(LOGIN, SEARCH)
    assert harness.pull.state == "open"
    github.advance_clock(days=1, minutes=1)
    harness.reconcile_all()
    harness.publish_failure(LOGIN, SEARCH)
    assert [pull.state for pull in harness.pulls] == ["closed"]
    harness.post_comment("/heal retry")
    github.advance_clock(days=13)
    harness.reconcile_all()
    assert [pull.state for pull in harness.pulls] == ["closed", "open"]


def test_expiry_is_configurable_and_applies_to_issues(harness, repo, github):
    harness.settings = Settings(expiry=ExpirySettings(days=2))
    harness.publish_failure(TOTAL, branch="main")
    github.advance_clock(days=2, minutes=1)
    harness.reconcile_all()
    assert [issue.title.endswith("(expired)") for issue in repo.list_issues("closed")] == [True]


def test_proposal_closes_without_rejection_when_the_old_locator_works_again(harness, repo):
    harness.publish_failure(LOGIN)
    harness.add_ci_run(branch="feature", workflow="Lint")
    assert harness.pull.state == "open"
    harness.add_ci_run(branch="feature")
    assert (harness.pull.title.endswith("(no longer needed)"), repo.get_branch_sha(HEAL_BRANCH)) == (True, None)
    harness.publish_failure(LOGIN)
    assert [pull.state for pull in harness.pulls] == ["closed", "open"]


def test_proposal_closes_when_the_test_is_fixed_manually(harness):
    harness.publish_failure(LOGIN)
    harness.push_files("feature", {SPEC: SPEC_SOURCE.replace("#login-btn", "#by-hand")})
    assert harness.pull.state == "closed"
    assert "The tests have been changed" in list_healer_comments(harness.pull)[0]


def test_passing_run_keeps_a_flaky_locator_edit(harness):
    harness.publish_failure(LOGIN, trigger="flaky")
    harness.add_ci_run(branch="feature")
    assert harness.pull.state == "open"
    assert "Unstable locators" in harness.pull.body


def test_deleting_the_source_branch_deletes_all_refs(harness, repo):
    harness.publish_failure(LOGIN)
    repo.delete_branch("feature")
    harness.deliver_event(next(event for event in repo.events if event.name == "delete"))
    assert list(repo.storage.refs) == ["refs/heads/main"]
