import pytest

from tests.support.match_cases.positive import BASELINE_REQUIRED_CASES, LOCATOR_ONLY_CASES


@pytest.mark.parametrize("name", LOCATOR_ONLY_CASES)
def test_found_with_or_without_a_baseline(prepare_case, name):
    prepared_case = prepare_case(LOCATOR_ONLY_CASES[name])
    assert (prepared_case.classify_result(baseline=False), prepared_case.classify_result()) == ("right", "right")


@pytest.mark.parametrize("name", BASELINE_REQUIRED_CASES)
def test_found_with_a_baseline_and_not_mistaken_without(prepare_case, name):
    prepared_case = prepare_case(BASELINE_REQUIRED_CASES[name])
    assert prepared_case.classify_result() == "right"
    assert prepared_case.classify_result(baseline=False) != "wrong"
