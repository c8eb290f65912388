from locator_healer.core.locations import TestId
from locator_healer.flaky.detection import find_flaky_tests
from locator_healer.logs.model import Failure, LoggedAttempt


def build_attempt(passed, commit="a1b2c3d4", spec="e2e/cart.spec.ts", project="chromium"):
    failure = Failure("playwright", "pays", spec, 7, "locator('#pay')", "action", "not_found", spec=spec)
    return LoggedAttempt(
        TestId(spec, ("pays",), project), "playwright", 0, passed, () if passed else (failure,), commit
    )


def test_a_test_that_passes_and_fails_on_one_commit_is_flaky():
    [flaky_test] = find_flaky_tests(
        [build_attempt(True), build_attempt(False), build_attempt(True, commit="a1b2c3d4" + "e" * 32)]
    )
    assert (flaky_test.failure_count, flaky_test.pass_count, flaky_test.failure.locator) == (1, 2, "locator('#pay')")


def test_a_test_that_a_commit_broke_is_not():
    assert (
        find_flaky_tests(
            [build_attempt(True), build_attempt(False, commit="ffff0000"), build_attempt(False, commit="ffff0000")]
        )
        == []
    )


def test_a_test_that_fails_in_one_project_only_is_not():
    assert find_flaky_tests([build_attempt(True), build_attempt(False, project="webkit")]) == []


def test_reports_may_name_a_spec_from_different_directories():
    assert len(find_flaky_tests([build_attempt(True, spec="cart.spec.ts"), build_attempt(False)])) == 1
    assert find_flaky_tests([build_attempt(True, spec="admin/cart.spec.ts"), build_attempt(False)]) == []
