"""A guard against regressions. The weights were fitted on these cases, so this is no estimate of accuracy."""

from collections import Counter
from dataclasses import replace

import pytest

from locator_healer.matching.matcher import match_element
from tests.support.recorded_match_cases import load_recorded_match_cases


@pytest.mark.parametrize(("with_baseline", "min_found_share"), [(True, 0.9), (False, 0.75)])
def test_most_elements_are_found_and_none_is_mistaken(with_baseline, min_found_share):
    outcomes = Counter(
        case.classify_result(
            match_element(
                case.match_request if with_baseline else replace(case.match_request, baseline=None), case.observation
            )
        )
        for case in load_recorded_match_cases()
        if case.origin == "suite" and (case.match_request.baseline or not with_baseline)
    )
    assert outcomes["wrong"] == 0
    assert outcomes["found"] >= min_found_share * (outcomes["found"] + outcomes["missed"]) > 50
