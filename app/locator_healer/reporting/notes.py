"""Add notes to a finished report."""

from collections.abc import Sequence

from locator_healer.core.report import Report


def prepend_notes(report: Report, notes: Sequence[str]) -> Report:
    return report.copy_with(notes=(*notes, *report.notes))
