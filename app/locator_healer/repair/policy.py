"""The one place that proposes, holds or refuses. Pure functions of immutable facts and findings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from locator_healer.core import thresholds
from locator_healer.core.outcomes import Outcome, Reason
from locator_healer.core.report import Edit
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.matching.match_request import MatchResult
from locator_healer.repair.analysis import ElementMatch, Finding, Refusal
from locator_healer.repair.environment import EnvironmentIssue, IssueSeverity
from locator_healer.repair.model import PlannedEdit, VerificationFacts

REASON_PRECEDENCE = (
    # Refused: the test was not analyzed.
    Reason.FLAKY,
    Reason.OPTED_OUT,
    Reason.PAGE_NOT_REACHED,
    Reason.UNSUPPORTED_LANGUAGE,
    Reason.UNSUPPORTED_BROWSER,
    Reason.LIMIT_REACHED,
    # Refused: the page is not in the state that the test needs.
    Reason.LOST_SESSION,
    Reason.UNEXPECTED_PAGE,
    Reason.ENVIRONMENT_FAILURE,
    Reason.SLOW_BACK_END,
    Reason.LATE_ELEMENT,
    Reason.TIMING_RACE,
    Reason.SHARED_DATA,
    # Refused: no element can replace the old one.
    Reason.DIFFERENT_DATA,
    Reason.PROBABLE_REGRESSION,
    Reason.ASSERTED_TEXT_CHANGED,
    Reason.FEATURE_REMOVED,
    Reason.AMBIGUOUS_MATCH,
    Reason.MEANING_CHANGED,
    Reason.NOT_ACTIONABLE,
    Reason.UNSTABLE_LOCATOR,
    # Refused: no locator failed.
    Reason.NOT_A_LOCATOR_BREAK,
    Reason.NOT_REPRODUCED,
    Reason.CAUSE_UNKNOWN,
    # Held: the element may be the wrong one.
    Reason.LOW_CONFIDENCE,
    Reason.NEEDS_CLEAR_MATCH,
    # Held: the edit cannot be written.
    Reason.NOT_EDITABLE,
    Reason.CONFLICTING_EDITS,
    # Held: verification failed.
    Reason.STILL_NEEDED,
    Reason.NOT_CONFIRMED,
    Reason.FAILS_AFTER_REPAIR,
    # Held: the edit changes an assertion, so a person must accept it.
    Reason.STALE_ABSENCE_CHECK,
    Reason.ASSERTION_TARGET,
    # Proposed.
    Reason.NOT_YET_VERIFIED,
    Reason.VERIFIED,
)
"""Of all the reasons that apply to a step, an edit or a test, the first in this list is reported."""

_MIN_OVERRIDE_SCORES = {
    IssueSeverity.MINOR: thresholds.MIN_MATCH_SCORE,
    IssueSeverity.MODERATE: thresholds.CLEAR_MATCH_SCORE,
    IssueSeverity.MAJOR: thresholds.UNAMBIGUOUS_MATCH_SCORE,
    IssueSeverity.CRITICAL: thresholds.CERTAIN_MATCH_SCORE,
}
_MAX_REPORTED_ISSUES = 5


@dataclass(frozen=True, eq=False)
class DecidedEdit:
    plan: PlannedEdit
    verification: VerificationFacts | None = None

    @cached_property
    def decision(self) -> Finding:
        return decide_outcome(self.plan, self.verification)


def select_finding[T: Finding](findings: Iterable[T]) -> T:
    """Return the finding whose reason is first in `REASON_PRECEDENCE`, and of equal reasons the earliest."""
    return min(findings, key=lambda finding: REASON_PRECEDENCE.index(finding.reason))


def decide_refusal(
    match_result: MatchResult, issues: Sequence[EnvironmentIssue], *, has_baseline: bool
) -> Refusal | None:
    """Return the refusal for a paused step, or None if it has a match whose score overrides all `issues`."""
    rejection = match_result.rejection
    score = match_result.score + (thresholds.BASELINE_BONUS if has_baseline else 0)
    issues = [issue for issue in issues if rejection or not _is_overridden(issue, score)]
    messages = list(dict.fromkeys(issue.message for issue in issues))[:_MAX_REPORTED_ISSUES]
    refusals = []
    if rejection:
        # Further evidence for a rejected element would distract from the refusal.
        evidence = tuple(f"For the nearest match: {sentence}" for sentence in match_result.evidence[:1])
        refusals.append(Refusal(rejection.reason, rejection.message, evidence))
    max_severity = max((issue.severity for issue in issues), default=IssueSeverity.MINOR)
    # A minor issue, such as a failed third-party script, does not explain a rejection.
    if max_severity > IssueSeverity.MINOR or not rejection:
        refusals += (Refusal(issue.reason, issue.message) for issue in issues if issue.severity is max_severity)
    if not refusals:
        return None
    refusal = select_finding(refusals)
    other_messages = (message for message in messages if message != refusal.message)
    return replace(refusal, evidence=(*refusal.evidence, *other_messages))


def decide_hold(match: ElementMatch) -> Reason | None:
    """Return why a paused test must stop at `match`, or None if it may continue with the substitute."""
    findings = list(_check_match(match))
    return select_finding(findings).reason if findings else None


def decide_outcome(edit: PlannedEdit, verification: VerificationFacts | None) -> Finding:
    """Return the reason, and with it the outcome, of `edit`. `verification` is None if its tests were not run."""
    findings = [*edit.findings, *(finding for match in edit.matches for finding in _check_match(match))]
    if edit.confidence.score < thresholds.MIN_MATCH_SCORE:
        findings.append(Finding(Reason.LOW_CONFIDENCE))
    findings += _check_verification(verification) if verification else [Finding(Reason.NOT_YET_VERIFIED)]
    decision = select_finding(findings)
    # Whoever accepts a held edit must see every planning problem, not only the first.
    other_messages = (finding.message for finding in edit.findings if _blocks_verification(finding.reason))
    messages = dict.fromkeys(filter(None, (decision.message, *other_messages)))
    return Finding(decision.reason, " ".join(messages))


def is_verifiable(edit: PlannedEdit, verification: VerificationFacts | None = None) -> bool:
    """Return whether `edit` may be applied in a verification run: at most, a person still has to accept it."""
    return not _blocks_verification(decide_outcome(edit, verification).reason)


def decide_test_result(
    edits: Sequence[Edit], refusal: Refusal | None, *, has_passed: bool, error_text: str | None
) -> Finding:
    """Return the result of a test that needs `edits`, has a `refusal`, or both.

    `has_passed` and `error_text` describe its run on the edited source. `error_text` is None unless that run failed.
    """
    summary = " ".join(dict.fromkeys(edit.change for edit in edits))
    details = tuple(edit.detail for edit in edits if edit.outcome is Outcome.HELD and edit.detail)
    findings = [Finding(edit.reason, summary, details) for edit in edits]
    if edits and error_text is not None:
        evidence = (f"With the edits the test fails with: {error_text}",)
        findings.append(Finding(Reason.FAILS_AFTER_REPAIR, summary, evidence))
    is_repaired = has_passed and bool(edits) and all(edit.reason is not Reason.NOT_CONFIRMED for edit in edits)
    if refusal and not is_repaired:
        findings.append(refusal)
    return select_finding(findings)


def _blocks_verification(reason: Reason) -> bool:
    return reason.outcome is not Outcome.PROPOSED and reason is not Reason.ASSERTION_TARGET


def _is_overridden(issue: EnvironmentIssue, score: float) -> bool:
    return issue.severity is not IssueSeverity.BLOCKING and score >= _MIN_OVERRIDE_SCORES[issue.severity]


def _check_match(match: ElementMatch) -> Iterator[Finding]:
    score = match.match_result.score
    if score < thresholds.MIN_MATCH_SCORE:
        yield Finding(Reason.LOW_CONFIDENCE)
    if match.usage.kind == UsageKind.ACTION or match.leads_to_action:
        if match.match_result.is_destructive and score < thresholds.MIN_DESTRUCTIVE_ACTION_SCORE:
            yield Finding(Reason.NEEDS_CLEAR_MATCH)
        if match.is_remote and score < thresholds.MIN_REMOTE_ACTION_SCORE:
            yield Finding(Reason.NEEDS_CLEAR_MATCH)


def _check_verification(facts: VerificationFacts) -> Iterator[Finding]:
    for test in facts.summary.regressed:
        yield Finding(Reason.STILL_NEEDED, f"`{test}` still needs the old locator.")
    for test, message in facts.masked_refusals:
        yield Finding(Reason.NOT_CONFIRMED, f"The edit would also make `{test}` pass, which was refused. {message}")
    for test, cause in facts.omitted_tests:
        yield Finding(Reason.NOT_CONFIRMED, f"`{test}` uses it and was not run. {cause}")
    for path in facts.unread_files:
        yield Finding(Reason.NOT_CONFIRMED, f"The runner did not read the edited `{path}`.")
    if not facts.is_isolated:
        yield Finding(Reason.NOT_CONFIRMED, "It could not be verified apart from other edits that broke tests.")
    if facts.summary.newly_passing:
        yield Finding(Reason.VERIFIED)
    elif facts.error:
        reason = Reason.NOT_CONFIRMED if facts.has_related_regression else Reason.FAILS_AFTER_REPAIR
        yield Finding(reason, f"With the edit the test fails: `{facts.error.splitlines()[0][:300]}`")
    else:
        yield Finding(Reason.NOT_CONFIRMED, "No failing test passed with the edit.")
    if usage := facts.assertion:
        yield Finding(Reason.ASSERTION_TARGET, f"It is asserted at `{usage.stack[0] if usage.stack else usage.test}`.")
