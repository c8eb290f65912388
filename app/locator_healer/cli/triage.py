"""`locator-healer triage`."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Annotated

import typer

lazy from locator_healer.core.git import Checkout
lazy from locator_healer.core.redaction import Redactor
lazy from locator_healer.core.redaction.local_sources import find_local_secrets
lazy from locator_healer.logs.model import Failure
lazy from locator_healer.logs.reader import read_logs
lazy from locator_healer.logs.redact import redact_log_summary
lazy from locator_healer.reporting.triage import print_triage_table

_JSON_KEYS = {"usage": "use"}


def command(
    logs: Annotated[
        list[Path],
        typer.Argument(metavar="LOG...", help="Logs, JSON or JUnit reports, directories, or - for standard input."),
    ],
    as_json: Annotated[bool, typer.Option("--json", help='Print {"failures": [...]} instead of a table.')] = False,
) -> None:
    """List the failed tests in CI logs, and say which of them may be locator breaks."""
    root = Checkout.discover(Path.cwd()).root
    log_summary = redact_log_summary(read_logs(logs, root), Redactor(find_local_secrets(root)))
    if as_json:
        field_names = [*(field.name for field in fields(Failure)), "rules_out_locator_break"]
        failures = [
            {_JSON_KEYS.get(name, name): getattr(failure, name) for name in field_names}
            for failure in log_summary.failures
        ]
        output = {"version": 1, "failures": failures, "passed": log_summary.passed_count, "notes": log_summary.notes}
        typer.echo(json.dumps(output, indent=2))
    else:
        print_triage_table(log_summary)
