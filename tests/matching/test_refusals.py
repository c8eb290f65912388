import pytest

from tests.support.match_cases.negative import (
    DIFFERENT_ACTION_CASES,
    DIFFERENT_DATA_CASES,
    DIFFERENT_TEXT_CASES,
    NOT_ACTIONABLE_CASES,
    REGRESSION_CASES,
    REMOVED_ELEMENT_CASES,
)

REMOVAL_REASONS = {"feature-removed", "meaning-changed", "ambiguous-match", "different-data"}
REFUSALS = [
    (REMOVED_ELEMENT_CASES, REMOVAL_REASONS),
    (DIFFERENT_ACTION_CASES, {"meaning-changed"}),
    (DIFFERENT_DATA_CASES, {"different-data"}),
    (REGRESSION_CASES, {"probable-regression"}),
    (NOT_ACTIONABLE_CASES, {"not-actionable"}),
    (DIFFERENT_TEXT_CASES, {"asserted-text-changed"}),
]


@pytest.mark.parametrize(
    ("case", "reasons"),
    [pytest.param(case, reasons, id=name) for cases, reasons in REFUSALS for name, case in cases.items()],
)
def test_refused_for_its_reason_with_or_without_a_baseline(prepare_case, case, reasons):
    prepared_case = prepare_case(case)
    assert prepared_case.classify_result() in reasons
    # Only a baseline can tell that a neighbour was there before. Without one it may be shown, but is not acted on.
    assert prepared_case.classify_result(baseline=False) in (
        reasons | {"held"} if reasons is REMOVAL_REASONS else reasons
    )
