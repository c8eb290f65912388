"""Builds the report's result for each failed test."""

from collections.abc import Sequence
from dataclasses import dataclass

from locator_healer.core.locations import SourceLocation, TestId
from locator_healer.core.outcomes import Reason
from locator_healer.core.report import Edit, FailureResult
from locator_healer.logs.model import Failure
from locator_healer.repair.analysis import Refusal
from locator_healer.repair.environment import IssueSeverity, StepContext, find_network_issues
from locator_healer.repair.policy import decide_test_result
from locator_healer.repair.report_builder import ReportBuilder
from locator_healer.runners.protocol import RunAttempt

TIME_BUDGET_REFUSAL = Refusal(Reason.LIMIT_REACHED, "The time budget (`time-budget-minutes`) ended first.")


@dataclass(slots=True)
class FailureCase:
    """The facts collected about one failed test."""

    test: TestId
    failure: Failure | None = None
    """None if the log has no failure of this test."""
    refusal: Refusal | None = None
    instrumented_attempt: RunAttempt | None = None


def build_failure_result(
    case: FailureCase, edits: Sequence[Edit], edited_attempt: RunAttempt | None, builder: ReportBuilder
) -> FailureResult:
    """Return the result of `case`, given all `edits` and the test's attempt on the edited source, if it had one."""
    own_edits = [edit for edit in edits if case.test in edit.tests]
    if not own_edits:
        # A hook or fixture that several tests share may have failed in only one of them.
        own_edits = [edit for edit in edits if edit.verification and case.test in edit.verification.newly_passing]
    status = edited_attempt.status if edited_attempt else None
    finding = decide_test_result(
        own_edits,
        case.refusal or _check_attempt(edited_attempt or case.instrumented_attempt, has_edits=bool(own_edits)),
        has_passed=status == "passed",
        error_text=_format_error(edited_attempt) if edited_attempt and status == "failed" else None,
    )

    failure = case.failure
    location = SourceLocation(failure.file, failure.line) if failure and failure.line else None
    locator = builder.redact_text(failure.locator) if failure and failure.locator else None
    refusal = finding if isinstance(finding, Refusal) else None
    if refusal and refusal.usage:
        location = next(iter(refusal.usage.stack), location)
        locator = builder.format_locator(refusal.usage.locator)
    return FailureResult(
        test=case.test,
        location=location,
        locator=locator,
        outcome=finding.reason.outcome,
        reason=finding.reason,
        summary=builder.redact_text(finding.message),
        advice=finding.reason.advice,
        evidence=tuple(map(builder.redact_text, finding.evidence)),
        edits=tuple(edit.id for edit in own_edits),
        passes_with_edits=status == "passed" if own_edits and edited_attempt else None,
        screenshot=builder.add_screenshot(refusal.screenshot if refusal else None),
    )


def _check_attempt(attempt: RunAttempt | None, *, has_edits: bool) -> Refusal | None:
    """Return the refusal that follows from the last `attempt` of a test in which no step was refused."""
    if attempt and attempt.status == "failed":
        evidence = (f"The test fails with: {_format_error(attempt)}",)
        issues = find_network_issues(attempt.network_activity, StepContext()) if attempt.network_activity else []
        if issues and issues[0].severity >= IssueSeverity.MAJOR:
            return Refusal(issues[0].reason, issues[0].message, evidence)
        if not has_edits:
            return Refusal(Reason.NOT_A_LOCATOR_BREAK, "The test fails again, with no broken locator.", evidence)
    if has_edits:
        return None
    if attempt and attempt.status == "passed":
        return Refusal(Reason.NOT_REPRODUCED, "The test passed when it was run again, with its own locators.")
    message = "The test was skipped, or a test that it depends on failed."
    if attempt:
        return Refusal(attempt.skip_reason, attempt.error or message)
    return Refusal(Reason.PAGE_NOT_REACHED, message)


def _format_error(attempt: RunAttempt) -> str:
    """Return the first line of the error, its expected and received values, and its location."""
    first_line, *other_lines = attempt.error.splitlines() or [""]
    value_lines = [line for line in other_lines if line.startswith(("Expected", "Received"))][:2]
    text = " ".join(f"`{line[:300]}`" for line in (first_line, *value_lines))
    return f"{text} at `{attempt.location}`" if attempt.location else text
