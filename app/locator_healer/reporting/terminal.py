"""Print live progress to standard error, and the summary to standard output."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.text import Text

from locator_healer.core.locations import TestId
from locator_healer.core.outcomes import Outcome
from locator_healer.core.report import Edit, Report
from locator_healer.reporting import formatting
from locator_healer.reporting.code_change import get_code_change
from locator_healer.reporting.escape import escape_log_line

MAX_SUMMARY_ITEMS = 25
"""The number of edits per outcome, and of refusals, in the summary. The report files contain all of them."""
MAX_EVIDENCE_LINES = 4

_OUTCOME_STYLES = {Outcome.PROPOSED: "bold green", Outcome.HELD: "bold yellow", Outcome.REFUSED: "bold red"}
type _StyledLine = tuple[str, str]
"""Text and its style."""
_BLANK_LINE = ("", "")


@contextmanager
def show_progress() -> Iterator[Callable[[str], None]]:
    """Yield a function that prints a progress message with the elapsed time. A terminal also shows a spinner."""
    console, start_time = _create_console(stderr=True), time.monotonic()

    def report_progress(message: str) -> None:
        console.print(Text.assemble((f"{time.monotonic() - start_time:5.1f}s ", "dim"), escape_log_line(message)))

    if console.is_interactive:
        with console.status(""):
            yield report_progress
    else:
        yield report_progress


def print_summary(report: Report, directory: Path) -> None:
    console = _create_console(stderr=False)
    for text, style in _render_summary(report, formatting.get_display_path(directory)):
        console.print(Text(escape_log_line(text), style))


def _create_console(*, stderr: bool) -> Console:
    # No wrapping: it would break commands that are to be copied, and could start a line with a workflow command.
    return Console(stderr=stderr, soft_wrap=True)


def _render_summary(report: Report, directory: Path) -> Iterator[_StyledLine]:
    for outcome in (Outcome.PROPOSED, Outcome.HELD):
        edits = [edit for group in formatting.group_edits(report.filter_edits(outcome)) for edit in group.edits]
        for edit in edits[:MAX_SUMMARY_ITEMS]:
            yield from _render_edit(edit, directory)
        yield from _render_overflow(len(edits) - MAX_SUMMARY_ITEMS, f"{outcome} edit")
    refusals = formatting.group_refusals(report)
    for refusal in refusals[:MAX_SUMMARY_ITEMS]:
        yield from _render_refusal(refusal)
    yield from _render_overflow(len(refusals) - MAX_SUMMARY_ITEMS, "refusal")

    yield _BLANK_LINE
    yield formatting.format_headline(report), "bold"
    for note in report.notes:
        yield f"Note: {note}", "yellow"
    yield formatting.format_run_statistics(report), "dim"
    for blocked in formatting.group_blocked_tests(report)[:MAX_SUMMARY_ITEMS]:
        edit_ids = ", ".join(blocked.held_edit_ids)
        yield f"Failing until you apply {edit_ids}: {_format_tests(blocked.tests)}. {blocked.verification_summary}", ""
    yield f"Open {directory / 'report.html'}", ""


def _render_edit(edit: Edit, directory: Path) -> Iterator[_StyledLine]:
    yield _BLANK_LINE
    yield f"{edit.outcome.capitalize()} {edit.id}  {edit.location}  ({edit.reason})", _OUTCOME_STYLES[edit.outcome]
    old_code, new_code = get_code_change(edit, edit.chosen_option)
    yield f"  - {old_code}", "red"
    yield f"  + {new_code}", "green"
    yield f"  {edit.change}", ""
    yield f"  Confidence {formatting.format_confidence(edit)}.", "dim"
    yield f"  {formatting.describe_verification(edit)}", "dim"
    if edit.outcome is Outcome.HELD:
        yield f"  {f'{edit.detail} {edit.reason.advice}'.strip()}", ""
        if edit.chosen_option.text_edits:
            yield f"  $ {formatting.format_apply_command([edit.id], directory)}", "cyan"


def _render_refusal(refusal: formatting.RefusalGroup) -> Iterator[_StyledLine]:
    result = refusal.result
    yield _BLANK_LINE
    labels = ", ".join(formatting.get_result_labels(result))
    yield f"Refused {_format_tests(refusal.tests)}  ({labels})", _OUTCOME_STYLES[Outcome.REFUSED]
    yield f"  {result.summary}", ""
    for evidence in result.evidence[:MAX_EVIDENCE_LINES]:
        yield f"  * {evidence}", "dim"
    yield f"  {result.advice}", ""


def _format_tests(tests: Sequence[TestId]) -> str:
    return f"{tests[0]} and {len(tests) - 1} more" if len(tests) > 1 else str(tests[0])


def _render_overflow(count: int, noun: str) -> list[_StyledLine]:
    return (
        [_BLANK_LINE, (f"The report has {formatting.format_count(count, f'more {noun}')}.", "dim")] if count > 0 else []
    )
