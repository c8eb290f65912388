"""Print the table of the `triage` command."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from locator_healer.logs.cypress_errors import LOAD_ERROR_TITLE
from locator_healer.logs.model import Failure, LogSummary
from locator_healer.reporting.escape import escape_log_line
from locator_healer.reporting.formatting import format_count

_PIPED_OUTPUT_WIDTH = 160


def print_triage_table(log_summary: LogSummary) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _PIPED_OUTPUT_WIDTH
    if log_summary.failures:
        table = Table(box=box.MINIMAL, show_lines=True)
        for heading in ("Test", "Locator or error", "Symptom", "Locator break?"):
            table.add_column(heading, overflow="fold")
        for failure in log_summary.failures:
            table.add_row(*_build_row(failure))
        console.print(table)
        console.print(_format_totals(log_summary), soft_wrap=True)
    load_errors = (failure.to_run_error() for failure in log_summary.failures if failure.test == LOAD_ERROR_TITLE)
    for note in (*(error.description for error in load_errors), *log_summary.notes):
        console.print(Text(escape_log_line(note)), soft_wrap=True)


def _build_row(failure: Failure) -> tuple[Text, ...]:
    project = f"[{failure.project}] " if failure.project else ""
    title = project + " › ".join((*failure.suites, failure.test))
    location = f"{failure.file}:{failure.line}" if failure.line else failure.file
    details = ", ".join(filter(None, (failure.usage, "flaky" if failure.flaky else "")))
    return (
        Text.assemble(escape_log_line(title), "\n", (escape_log_line(location), "dim")),
        Text(escape_log_line(failure.locator or failure.message or "The log does not show the error.")),
        Text.assemble(failure.symptom.replace("_", " "), "\n", (details, "dim")),
        Text("ruled out", "dim") if failure.rules_out_locator_break else Text("possible", "bold"),
    )


def _format_totals(log_summary: LogSummary) -> str:
    candidate_count = sum(not failure.rules_out_locator_break for failure in log_summary.failures)
    failure_count = format_count(len(log_summary.failures), "failure")
    totals = f"{failure_count}, of which {candidate_count} may be caused by a broken locator."
    return f"{totals} Run `locator-healer heal` to check against the page." if candidate_count else totals
