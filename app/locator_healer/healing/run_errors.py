"""Reports the errors that occurred outside any test as refused results."""

from collections.abc import Sequence

from locator_healer.core.locations import SourceLocation, TestId
from locator_healer.core.outcomes import Outcome, Reason
from locator_healer.core.redaction import Redactor
from locator_healer.core.report import FailureResult
from locator_healer.logs.model import OUTSIDE_TEST_TITLES, LogSummary, RunError


def build_run_error_results(errors: Sequence[RunError], redactor: Redactor) -> tuple[FailureResult, ...]:
    return tuple(
        FailureResult(
            test=TestId(error.file or "the test run", OUTSIDE_TEST_TITLES),
            location=SourceLocation(error.file, error.line) if error.line else None,
            locator=redactor.redact_text(error.locator) if error.locator else None,
            outcome=Outcome.REFUSED,
            reason=Reason.PAGE_NOT_REACHED,
            summary=redactor.redact_text(error.summary),
            advice=error.advice,
        )
        for error in errors
    )


def get_other_notes(log_summary: LogSummary) -> list[str]:
    """Return the notes of `log_summary`, except those that repeat the result for an error outside any test."""
    descriptions = tuple(error.description for error in log_summary.run_errors)
    return [note for note in log_summary.notes if not note.endswith(descriptions)]
