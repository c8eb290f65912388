"""Each case starts from a healable step, edit or test, changes one fact and asserts the reason."""

from dataclasses import FrozenInstanceError, replace
from itertools import permutations

import pytest

from locator_healer.core import thresholds
from locator_healer.core.locations import SourceLocation, TestId
from locator_healer.core.observation import Element
from locator_healer.core.outcomes import Outcome, Reason
from locator_healer.core.report import Edit, EditOption, Verification
from locator_healer.generation.suggestions import LocatorSuggestion
from locator_healer.matching.match_request import MatchRejection, MatchResult
from locator_healer.repair.analysis import ElementMatch, Finding, Refusal
from locator_healer.repair.environment import EnvironmentIssue, IssueSeverity
from locator_healer.repair.model import VerificationFacts
from locator_healer.repair.planning import plan_edits
from locator_healer.repair.policy import (
    REASON_PRECEDENCE,
    decide_hold,
    decide_outcome,
    decide_refusal,
    decide_test_result,
    is_verifiable,
)
from locator_healer.runners.protocol import LocatorUsage
from tests.source.suites import SPEC, InlineSuite, parse_locator_code

SUITE = InlineSuite("page.locator('#save').click();")
TEST = TestId(SPEC["playwright"], ("saves",))
OTHER_TEST = TestId(SPEC["playwright"], ("publishes",))
(OCCURRENCE,) = SUITE.codebase.find_occurrences(parse_locator_code("locator('#save')", SUITE.dialect))
USAGE = LocatorUsage(TEST, OCCURRENCE.links, "click", "action", (OCCURRENCE.location,))
SUGGESTION = LocatorSuggestion(parse_locator_code("getByTestId('save')", SUITE.dialect), False, "", None)
MATCH_RESULT = MatchResult(Element(1, None, "button"), score=0.95, margin=0.9)
PASSED = VerificationFacts(Verification(newly_passing=(TEST,)))
FAILED = VerificationFacts(Verification(still_failing=(TEST,)), error="Error: total is 3\nat line 9")
REGRESSED_SUMMARY = Verification(newly_passing=(TEST,), regressed=(OTHER_TEST,))


def create_match(*, score=0.95, is_destructive=False, kind="action", **changes):
    match_result = replace(MATCH_RESULT, score=score, margin=score, is_destructive=is_destructive)
    return ElementMatch(replace(USAGE, kind=kind), match_result, (SUGGESTION,), **changes)


def plan_edit(*matches):
    (edit,) = plan_edits(matches or [create_match()], SUITE.codebase, SUITE.dialect)
    return edit


def create_report_edit(reason):
    option = EditOption(locator="", strategy="id", text_edits=())
    confidence = plan_edit().confidence
    location = SourceLocation(TEST.spec, 1)
    return Edit(
        id=reason, reason=reason, location=location, old_locator="", options=(option,), confidence=confidence, change=""
    )


def test_every_reason_has_exactly_one_rank():
    assert sorted(REASON_PRECEDENCE) == sorted(Reason)


def test_refusals_precede_holds_and_holds_precede_proposals():
    outcomes = [reason.outcome for reason in REASON_PRECEDENCE]
    assert outcomes == sorted(outcomes, key=[Outcome.REFUSED, Outcome.HELD, Outcome.PROPOSED].index)


@pytest.mark.parametrize(
    ("score_cap", "threshold"),
    [
        (thresholds.COLLISION_SCORE_CAP, thresholds.MIN_MATCH_SCORE),
        (thresholds.HELD_SCORE_CAP, thresholds.MIN_MATCH_SCORE),
        (thresholds.DIFFERENT_PAGE_SCORE_CAP, thresholds.MIN_REMOTE_ACTION_SCORE),
        (thresholds.DESTRUCTIVE_SCORE_CAP, thresholds.MIN_DESTRUCTIVE_ACTION_SCORE),
        (thresholds.UNCORROBORATED_SCORE_CAP, thresholds.UNAMBIGUOUS_MATCH_SCORE),
        (thresholds.FRAGILE_LOCATOR_SCORE_CAP, thresholds.UNAMBIGUOUS_MATCH_SCORE),
    ],
)
def test_score_cap_is_below_its_threshold(score_cap, threshold):
    assert score_cap < threshold


def test_matches_edits_and_verification_facts_are_immutable():
    for value, field_name in [(create_match(), "is_asserted"), (plan_edit(), "findings"), (PASSED, "error")]:
        with pytest.raises(FrozenInstanceError):
            setattr(value, field_name, None)


@pytest.mark.parametrize(
    ("changes", "expected_hold"),
    [
        ({}, None),
        ({"score": 0.5}, None),
        ({"score": 0.49}, Reason.LOW_CONFIDENCE),
        ({"score": 0.7, "is_remote": True}, None),
        ({"score": 0.69, "is_remote": True}, Reason.NEEDS_CLEAR_MATCH),
        ({"score": 0.8, "is_destructive": True}, None),
        ({"score": 0.79, "is_destructive": True}, Reason.NEEDS_CLEAR_MATCH),
        ({"score": 0.49, "is_destructive": True}, Reason.LOW_CONFIDENCE),
        ({"score": 0.6, "is_remote": True, "kind": "read"}, None),
        ({"score": 0.6, "is_remote": True, "kind": "read", "leads_to_action": True}, Reason.NEEDS_CLEAR_MATCH),
    ],
)
def test_paused_step_and_its_edit_get_the_same_hold(changes, expected_hold):
    match = create_match(**changes)
    assert decide_hold(match) is expected_hold
    assert decide_outcome(plan_edit(match), PASSED).reason is (expected_hold or Reason.VERIFIED)
    assert is_verifiable(plan_edit(match)) is (expected_hold is None)


def test_any_held_match_holds_the_edit():
    weakest_match = create_match(score=0.6, kind="read")
    destructive_match = create_match(score=0.7, is_destructive=True)
    assert decide_outcome(plan_edit(weakest_match, destructive_match), None).reason is Reason.NEEDS_CLEAR_MATCH


@pytest.mark.parametrize(
    ("verification", "expected_reason", "expected_text"),
    [
        (PASSED, Reason.VERIFIED, ""),
        (None, Reason.NOT_YET_VERIFIED, ""),
        (replace(PASSED, assertion=USAGE), Reason.ASSERTION_TARGET, "It is asserted at"),
        (replace(PASSED, summary=REGRESSED_SUMMARY), Reason.STILL_NEEDED, "publishes` still needs"),
        (replace(PASSED, masked_refusals=((OTHER_TEST, "Row gone."),)), Reason.NOT_CONFIRMED, "refused. Row gone."),
        (replace(PASSED, omitted_tests=((OTHER_TEST, "Ignored."),)), Reason.NOT_CONFIRMED, "not run. Ignored."),
        (replace(PASSED, unread_files=("cart.ts",)), Reason.NOT_CONFIRMED, "`cart.ts`"),
        (replace(PASSED, is_isolated=False), Reason.NOT_CONFIRMED, "apart from other edits"),
        (replace(PASSED, summary=Verification()), Reason.NOT_CONFIRMED, "No failing test passed"),
        (replace(PASSED, error="Error", has_related_regression=True), Reason.VERIFIED, ""),
        (FAILED, Reason.FAILS_AFTER_REPAIR, "`Error: total is 3`"),
        (replace(FAILED, assertion=USAGE), Reason.FAILS_AFTER_REPAIR, "`Error: total is 3`"),
        (replace(FAILED, has_related_regression=True), Reason.NOT_CONFIRMED, "`Error: total is 3`"),
        (replace(FAILED, unread_files=("cart.ts",)), Reason.NOT_CONFIRMED, "`cart.ts`"),
    ],
)
def test_verification_fact_decides_the_reason(verification, expected_reason, expected_text):
    decision = decide_outcome(plan_edit(), verification)
    assert decision.reason is expected_reason
    assert expected_text in decision.message if expected_text else decision.message == ""


def test_asserted_edit_is_verified_but_never_proposed():
    edit = plan_edit(create_match(is_asserted=True))
    assert is_verifiable(edit)
    assert decide_outcome(edit, PASSED).reason is Reason.ASSERTION_TARGET
    assert decide_outcome(edit, FAILED).reason is Reason.FAILS_AFTER_REPAIR


@pytest.mark.parametrize("reason", [reason for reason in Reason if reason.outcome is Outcome.HELD])
def test_any_hold_finding_prevents_a_proposal(reason):
    assert decide_outcome(plan_edit().copy_with_finding(Finding(reason, "Cause.")), PASSED) == Finding(reason, "Cause.")


def test_order_of_findings_does_not_change_the_decision():
    edit = plan_edit()
    findings = [
        Finding(Reason.ASSERTION_TARGET, "Asserted."),
        Finding(Reason.NOT_EDITABLE, "Computed."),
        Finding(Reason.LOW_CONFIDENCE, "Collision."),
    ]
    decisions = {decide_outcome(replace(edit, findings=order), None) for order in permutations(findings)}
    assert decisions == {Finding(Reason.LOW_CONFIDENCE, "Collision. Computed.")}


@pytest.mark.parametrize(
    ("severity", "score", "has_baseline", "is_refused"),
    [
        (IssueSeverity.MINOR, 0.5, False, False),
        (IssueSeverity.MINOR, 0.49, False, True),
        (IssueSeverity.MODERATE, 0.7, False, False),
        (IssueSeverity.MODERATE, 0.69, False, True),
        (IssueSeverity.MAJOR, 0.9, False, False),
        (IssueSeverity.MAJOR, 0.89, False, True),
        (IssueSeverity.MAJOR, 0.89, True, False),
        (IssueSeverity.CRITICAL, 0.99, False, True),
        (IssueSeverity.CRITICAL, 0.99, True, False),
        (IssueSeverity.BLOCKING, 1, True, True),
    ],
)
def test_match_score_overrides_issue_by_severity(severity, score, has_baseline, is_refused):
    issue = EnvironmentIssue(Reason.ENVIRONMENT_FAILURE, "503.", severity)
    refusal = decide_refusal(replace(MATCH_RESULT, score=score), [issue], has_baseline=has_baseline)
    assert refusal == (Refusal(Reason.ENVIRONMENT_FAILURE, "503.") if is_refused else None)


@pytest.mark.parametrize(
    ("issues", "expected_reason", "expected_evidence"),
    [
        ([], Reason.FEATURE_REMOVED, ()),
        ([(Reason.ENVIRONMENT_FAILURE, IssueSeverity.MINOR)], Reason.FEATURE_REMOVED, ("environment-failure",)),
        ([(Reason.ENVIRONMENT_FAILURE, IssueSeverity.MODERATE)], Reason.ENVIRONMENT_FAILURE, ()),
        (
            [(Reason.LATE_ELEMENT, IssueSeverity.MAJOR), (Reason.LOST_SESSION, IssueSeverity.MODERATE)],
            Reason.LATE_ELEMENT,
            ("lost-session",),
        ),
        (
            [(Reason.LATE_ELEMENT, IssueSeverity.MAJOR), (Reason.LOST_SESSION, IssueSeverity.MAJOR)],
            Reason.LOST_SESSION,
            ("late-element",),
        ),
    ],
)
def test_most_severe_issue_precedes_rejection_unless_minor(issues, expected_reason, expected_evidence):
    match_result = replace(MATCH_RESULT, rejection=MatchRejection(Reason.FEATURE_REMOVED, "No such button."))
    for order in permutations(EnvironmentIssue(reason, reason.value, severity) for reason, severity in issues):
        refusal = decide_refusal(match_result, order, has_baseline=False)
        assert (refusal.reason, refusal.evidence) == (expected_reason, expected_evidence)


@pytest.mark.parametrize(
    ("edit_reasons", "is_refused", "status", "expected_reason"),
    [
        ([Reason.VERIFIED], False, "passed", Reason.VERIFIED),
        ([Reason.VERIFIED, Reason.ASSERTION_TARGET], False, "passed", Reason.ASSERTION_TARGET),
        ([Reason.VERIFIED], False, "failed", Reason.FAILS_AFTER_REPAIR),
        ([Reason.ASSERTION_TARGET], False, "failed", Reason.FAILS_AFTER_REPAIR),
        ([Reason.STILL_NEEDED], False, "failed", Reason.STILL_NEEDED),
        ([Reason.NOT_CONFIRMED, Reason.LOW_CONFIDENCE], False, None, Reason.LOW_CONFIDENCE),
        ([], True, None, Reason.DIFFERENT_DATA),
        ([], True, "passed", Reason.DIFFERENT_DATA),
        ([Reason.VERIFIED], True, "failed", Reason.DIFFERENT_DATA),
        ([Reason.VERIFIED], True, "passed", Reason.VERIFIED),
        ([Reason.NOT_CONFIRMED], True, "passed", Reason.DIFFERENT_DATA),
    ],
)
def test_result_of_a_test_follows_the_same_precedence(edit_reasons, is_refused, status, expected_reason):
    refusal = Refusal(Reason.DIFFERENT_DATA, "Row gone.") if is_refused else None
    error_text = "Error" if status == "failed" else None
    for edits in permutations(map(create_report_edit, edit_reasons)):
        result = decide_test_result(edits, refusal, has_passed=status == "passed", error_text=error_text)
        assert result.reason is expected_reason
