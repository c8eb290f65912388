"""Masks secrets in the failures that `triage` prints."""

from dataclasses import replace

from locator_healer.core.redaction import Redactor
from locator_healer.logs.model import Failure, LogSummary


def redact_log_summary(summary: LogSummary, redactor: Redactor) -> LogSummary:
    """Return `summary` with secrets masked. Use it for output only: a masked title no longer identifies its test."""

    def redact_text(text: str) -> str:
        return redactor.redact_text(text) if redactor.contains_secret(text) else text

    def redact_failure(failure: Failure) -> Failure:
        return replace(
            failure,
            test=redact_text(failure.test),
            suites=tuple(map(redact_text, failure.suites)),
            locator=failure.locator and redact_text(failure.locator),
            message=redact_text(failure.message),
        )

    failures = tuple(map(redact_failure, summary.failures))
    return replace(summary, failures=failures, notes=tuple(map(redact_text, summary.notes)))
