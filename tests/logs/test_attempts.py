import pytest

from locator_healer.logs.attempts import read_attempts
from tests.support.labeled_logs import LOGS_DIRECTORY


def read_attempt_results(name, title):
    attempts = [attempt for attempt in read_attempts(LOGS_DIRECTORY / f"{name}.log") if attempt.test.title == title]
    assert all(attempt.passed != bool(attempt.failures) for attempt in attempts)
    return [attempt.passed for attempt in attempts]


@pytest.mark.parametrize("name", ["pw166-list", "pw141-github", "pw141-json", "cy14-spec", "cy14-json"])
def test_a_pass_on_a_retry_is_a_failed_and_a_passed_attempt(name):
    assert read_attempt_results(f"relatives/{name}", "passes the second time") == [False, True]


@pytest.mark.parametrize("name", ["pw166-list", "pw141-json", "pw150-junit"])
def test_every_execution_is_kept_and_a_test_that_did_not_run_has_none(name):
    assert read_attempt_results(f"relatives/{name}", "passes") == [True]
    assert read_attempt_results(f"relatives/{name}", "fails twice in two ways") == [False, False]
    assert read_attempt_results(f"relatives/{name}", "never runs") == []


def test_attempts_name_the_commit_that_the_job_checked_out():
    assert {attempt.commit for attempt in read_attempts(LOGS_DIRECTORY / "cy14-retries-commands-gha.log")} == {
        "49da088"
    }
