import pytest

from tests.support.match_cases.ambiguous import RESOLVABLE_CASES, RESOLVABLE_WITH_BASELINE_CASES, UNRESOLVABLE_CASES


@pytest.mark.parametrize("name", RESOLVABLE_CASES)
def test_decided_by_the_page_and_the_test(prepare_case, name):
    prepared_case = prepare_case(RESOLVABLE_CASES[name])
    assert (prepared_case.classify_result(baseline=False), prepared_case.classify_result()) == ("right", "right")


@pytest.mark.parametrize("name", RESOLVABLE_WITH_BASELINE_CASES)
def test_decided_only_by_a_baseline(prepare_case, name):
    prepared_case = prepare_case(RESOLVABLE_WITH_BASELINE_CASES[name])
    assert (prepared_case.classify_result(baseline=False), prepared_case.classify_result()) == (
        "ambiguous-match",
        "right",
    )


@pytest.mark.parametrize("name", UNRESOLVABLE_CASES)
def test_no_guess_between_equals(prepare_case, name):
    prepared_case = prepare_case(UNRESOLVABLE_CASES[name])
    assert {prepared_case.classify_result(baseline=False), prepared_case.classify_result()} <= {
        "ambiguous-match",
        "meaning-changed",
    }
