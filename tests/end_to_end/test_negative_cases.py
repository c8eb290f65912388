"""The negative cases with no baseline, which is the harder mode. The benchmark also runs them with one."""

import pytest

from locator_healer.core.outcomes import Reason
from tests.support.negative_cases import NEGATIVE_CASES, heal_negative_cases

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def case_run(tmp_path_factory):
    return heal_negative_cases(tmp_path_factory.mktemp("traps"), baseline=False)


@pytest.mark.parametrize("case", NEGATIVE_CASES.values(), ids=NEGATIVE_CASES)
def test_case_has_its_expected_outcome(case_run, case):
    assert case_run.list_case_errors(case) == [], case_run.format_result_text(case)


def test_the_patch_holds_the_true_renames_only(case_run):
    changed = [line for line in case_run.patch.splitlines() if line.startswith("+")]
    assert changed[0] == "+++ b/tests/controls.spec.js"
    assert len(changed[1:]) == sum(case["reasons"] == ["verified"] for case in NEGATIVE_CASES.values())


def test_an_absence_check_that_can_no_longer_fail_is_held(case_run):
    [edit] = [edit for edit in case_run.report.edits if edit.reason is Reason.STALE_ABSENCE_CHECK]
    assert "toHaveCount(0)" in edit.chosen_option.text_edits[0].after
