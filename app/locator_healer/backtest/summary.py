"""Formats the results of a backtest as text and as JSON."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from locator_healer.backtest.database import SCHEMA_VERSION, ValidationResult, ValidationStatus
from locator_healer.reporting.escape import escape_log_line
from locator_healer.reporting.formatting import format_count

MAX_LISTED_CHANGES = 20

type Row = Mapping[str, Any]

_COMPARISON_LABELS = {
    True: "the author's element",
    False: "ANOTHER element than the author's",
    None: "element not compared",
}


def format_location(commit: str, file: str, line: int) -> str:
    return f"{commit[:10]} {file}:{line}"


def describe_result(result: ValidationResult) -> str:
    if result.status != ValidationStatus.BREAK:
        return result.status.replace("-", " ")
    if result.healed_locator is None:
        return f"break, {result.overwrite} ({result.reason})"
    return f"break, {result.overwrite} ({result.reason}), {_COMPARISON_LABELS[result.same_element]}"


def format_text(rows: Sequence[Row], commit_count: int, database: Path, *, is_shallow: bool) -> str:
    """List up to `MAX_LISTED_CHANGES` of `rows`, breaks first, followed by the totals."""
    listed_rows = sorted(rows, key=lambda row: (row["status"] != ValidationStatus.BREAK, row["status"] is None))[
        :MAX_LISTED_CHANGES
    ]
    lines = [line for row in listed_rows for line in _format_row(row)]
    if len(rows) > len(listed_rows):
        lines += [f"… and {len(rows) - len(listed_rows):,} more", ""]
    changed_commit_count = len({row["commit_hash"] for row in rows})
    commits_text = f"{changed_commit_count:,} of {format_count(commit_count, 'commit')}"
    lines.append(f"{format_count(len(rows), 'locator change')} in {commits_text}, kept in {database}.")
    result_counts = Counter(
        describe_result(_parse_result(row)) if row["status"] else "not yet validated" for row in rows
    )
    if any(row["status"] for row in rows):
        lines += (f"{count:6,}  {name}" for name, count in sorted(result_counts.items()))
    elif rows:
        lines.append(
            "To learn which were breaks and what `heal` would have done, pass --setup, such as --setup 'npm ci'."
        )
    if is_shallow:
        lines.append("This clone is shallow. Run `git fetch --unshallow` for the rest of the history.")
    return "\n".join(lines)


def _format_row(row: Row) -> Iterator[str]:
    location = format_location(row["commit_hash"], row["test_file"], row["line"])
    yield escape_log_line(f"{location}  {describe_result(_parse_result(row))}" if row["status"] else location)
    for label, column in (
        ("old", "old_locator"),
        ("author", "new_locator"),
        ("healer", "healed_locator"),
        ("", "detail"),
    ):
        if row[column]:
            yield "  " + escape_log_line(f"{label:7}{' '.join(row[column].split())}" if label else row[column])
    yield ""


def _parse_result(row: Row) -> ValidationResult:
    return ValidationResult(**{field.name: row[field.name] for field in fields(ValidationResult)})


def format_json(rows: Sequence[Row], repository: str, commit_count: int) -> str:
    def serialize_row(row: Row) -> dict[str, Any]:
        columns = {
            name: value for name, value in row.items() if name not in ("id", "repository", "setup", "start_byte")
        }
        return {**columns, "same_element": None if row["same_element"] is None else bool(row["same_element"])}

    document = {
        "version": SCHEMA_VERSION,
        "repository": repository,
        "commits": commit_count,
        "changes": [*map(serialize_row, rows)],
    }
    return json.dumps(document, indent=2)
