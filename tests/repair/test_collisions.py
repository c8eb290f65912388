"""Old locators that meant different elements must not get the same new one."""

import pytest

from locator_healer.core.locations import TestId
from locator_healer.core.observation import Element
from locator_healer.core.outcomes import Reason
from locator_healer.core.thresholds import MIN_MATCH_SCORE
from locator_healer.generation.suggestions import LocatorSuggestion
from locator_healer.matching.match_request import MatchResult
from locator_healer.repair.analysis import ElementMatch
from locator_healer.repair.context import RepairContext
from locator_healer.repair.pipeline import RepairPipeline
from locator_healer.repair.planning import plan_edits
from locator_healer.repair.policy import decide_outcome, is_verifiable
from locator_healer.runners.protocol import LocatorUsage
from locator_healer.source.files import MemoryFiles
from tests.source.suites import SPEC, InlineSuite, parse_locator_code

NEW_CODE = "getByTestId('edit')"


def plan_edit_pair(old_codes, *, titles="ab", new_codes=(NEW_CODE, NEW_CODE), pages="//", row_texts="AA"):
    suite = InlineSuite("\n".join(f"page.{code}.click();" for code in old_codes))
    matches = []
    for index, old_code in enumerate(old_codes):
        (occurrence,) = suite.codebase.find_occurrences(parse_locator_code(old_code, suite.dialect))
        usage = LocatorUsage(TestId(SPEC["playwright"], (titles[index],)), occurrence.links, "click", "action", ())
        match_result = MatchResult(Element(1, None, "button", row_text=row_texts[index]), score=0.99, margin=0.9)
        suggestion = LocatorSuggestion(parse_locator_code(new_codes[index], suite.dialect), False, "", None)
        matches.append(ElementMatch(usage, match_result, (suggestion,), pages[index]))
    assert [is_verifiable(edit) for edit in plan_edits(matches, suite.codebase, suite.dialect)] == [True, True]
    return RepairPipeline(MemoryFiles(suite.files), suite.dialect, RepairContext(), started_at=0).plan_edits(matches)


@pytest.mark.parametrize(
    ("old_codes", "options"),
    [
        (("locator('#save')", "getByText('Publish')"), {"titles": "aa"}),
        (("locator('[style*=\"top: 25px\"]')", "locator('[style*=\"top: 250px\"]')"), {}),
        (("locator('li').first()", "locator('li').nth(3)"), {}),
        (("locator('[data-id=ann] a')", "locator('[data-id=bob] a')"), {}),
        (("locator('tr').filter({ hasText: 'Ann' })", "locator('tr').filter({ hasText: 'Bob' })"), {}),
        (("locator('#row-1')", "locator('#row-2')"), {"new_codes": (NEW_CODE, "getByText('Edit')")}),
    ],
)
def test_different_elements_with_one_target_are_held(old_codes, options):
    for edit in plan_edit_pair(old_codes, **options):
        decision = decide_outcome(edit, None)
        assert decision.reason is Reason.LOW_CONFIDENCE
        assert edit.confidence.score < MIN_MATCH_SCORE
        assert "the same element" in decision.message


@pytest.mark.parametrize(
    ("old_codes", "options"),
    [
        (("locator('#save')", "getByText('Save')"), {}),
        (("locator('#save')", "locator('form #save')"), {}),
        (("locator('.save')", "locator('.primary')"), {}),
        (("getByText('Save')", "getByText('Save draft')"), {}),
        (("locator('#edit-user')", "locator('#edit-post')"), {"pages": ("/user", "/post")}),
        (("locator('#user_count')", "locator('#new_user_count')"), {"row_texts": "AB"}),
        (("locator('#row-1')", "locator('#row-2')"), {"new_codes": (NEW_CODE, "getByText('Edit')"), "row_texts": "AB"}),
    ],
)
def test_two_spellings_and_distinct_targets_are_healed(old_codes, options):
    assert [edit.findings for edit in plan_edit_pair(old_codes, **options)] == [(), ()]
