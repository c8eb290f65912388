"""Formats audit entries as a table, JSON or SARIF."""

import json
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from urllib.parse import quote

from locator_healer.audit.scoring import AuditEntry
from locator_healer.reporting.escape import escape_log_line
from locator_healer.reporting.formatting import format_count

SARIF_RULE_ID = "fragile-locator"
MAX_SARIF_RESULTS = 25_000
"""GitHub rejects a SARIF run with more results."""
_MAX_LOCATION_WIDTH = 50
_ADVICE = (
    "Find the element by a test id, or by its role and name. `locator-healer audit --harden` proposes such a "
    "locator and verifies it."
)


def sort_by_fragility(entries: Sequence[AuditEntry]) -> list[AuditEntry]:
    return sorted(entries, key=lambda entry: 1 if entry.fragility is None else -entry.fragility)


def format_table(entries: Sequence[AuditEntry], threshold: float, *, only_fragile: bool, noun: str = "locator") -> str:
    fragile_entries = [entry for entry in entries if entry.exceeds_threshold(threshold)]
    listed_entries = sort_by_fragility(fragile_entries if only_fragile else entries)
    unknown_count = sum(entry.fragility is None for entry in entries)
    summary = f"{format_count(len(entries), noun)}, {len(fragile_entries)} with a fragility over {threshold:.2f}"
    summary += f", {unknown_count} known only at run time." if unknown_count else "."
    advice = ["`locator-healer audit --harden` proposes more stable ones."] if fragile_entries else []
    return "\n".join((*map(escape_log_line, _format_rows(listed_entries)), summary, *advice))


def _format_rows(entries: Sequence[AuditEntry]) -> Iterator[str]:
    if not entries:
        return
    width = min(max(len("Location"), *(len(str(entry.location)) for entry in entries)), _MAX_LOCATION_WIDTH)
    yield f"Fragility  {'Location':{width}}  Locator and reasons"
    for entry in entries:
        score = "?" if entry.fragility is None else f"{entry.fragility:.2f}"
        yield f"{score:>9}  {entry.location!s:{width}}  {entry.code}"
        yield from (f"{'':9}  {'':{width}}    {reason}" for reason in entry.reasons)
    yield ""


def format_json(entries: Sequence[AuditEntry], threshold: float) -> str:
    locators = [
        {
            "file": entry.location.file,
            "line": entry.location.line,
            "column": entry.location.column,
            "framework": entry.framework,
            "locator": entry.code,
            "exact": entry.occurrence.is_exact,
            "strategy": entry.strategy,
            "fragility": entry.fragility,
            "fragile": entry.exceeds_threshold(threshold),
            "reasons": entry.reasons,
        }
        for entry in entries
    ]
    return json.dumps({"version": 1, "threshold": threshold, "locators": locators}, indent=2)


def format_sarif(entries: Sequence[AuditEntry], threshold: float, *, fails: bool) -> str:
    """Return SARIF for the fragile locators only, because each result becomes a code scanning alert."""
    fragile_entries = sort_by_fragility([entry for entry in entries if entry.exceeds_threshold(threshold)])[
        :MAX_SARIF_RESULTS
    ]
    rule = {
        "id": SARIF_RULE_ID,
        "name": "FragileLocator",
        "shortDescription": {"text": "Fragile locator"},
        "fullDescription": {"text": "The locator is likely to break on a change to the page that no user notices."},
        "help": {"text": _ADVICE},
        "properties": {"tags": ["maintainability", "testability"]},
    }
    run = {
        "tool": {"driver": {"name": "locator-healer", "version": version("locator-healer"), "rules": [rule]}},
        "columnKind": "utf16CodeUnits",
        "results": [_build_sarif_result(entry, "error" if fails else "warning") for entry in fragile_entries],
    }
    return json.dumps({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _build_sarif_result(entry: AuditEntry, level: str) -> dict[str, object]:
    text = " ".join((f"Fragility {entry.fragility:.2f}.", *entry.reasons))
    physical_location = {
        "artifactLocation": {"uri": quote(entry.location.file, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": entry.location.line, "startColumn": entry.location.column},
    }
    return {
        "ruleId": SARIF_RULE_ID,
        "ruleIndex": 0,
        "level": level,
        # In a message, braces mark arguments and `[a](b)` is a link.
        "message": {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")},
        "locations": [{"physicalLocation": physical_location}],
        "properties": {"fragility": entry.fragility, "locator": entry.code},
    }
