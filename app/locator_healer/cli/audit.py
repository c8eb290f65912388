"""`locator-healer audit`."""

import gc
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

lazy from locator_healer.audit import formats
lazy from locator_healer.audit.checkout_audit import audit_checkout
lazy from locator_healer.audit.hardening import harden_checkout
lazy from locator_healer.audit.scoring import DEFAULT_THRESHOLD
lazy from locator_healer.cli.delivery import run_and_report
lazy from locator_healer.core.errors import InputError
lazy from locator_healer.healing.checkout_heal import HealOptions

EXIT_OVER_THRESHOLD = 3
"""The exit status of a failed check. 1 is an internal error, and 2 is bad input."""


def command(
    paths: Annotated[list[Path] | None, Argument(metavar="[PATH...]", help="Files or directories. Default: .")] = None,
    threshold: Annotated[
        float | None, Option(metavar="SCORE", help="Exit with 3 if a fragility exceeds SCORE. Try 0.4.")
    ] = None,
    base_ref: Annotated[str | None, Option(metavar="REF", help="Only locators that are new since REF.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
    sarif: Annotated[Path | None, Option(metavar="FILE", help="Also write the fragile locators as SARIF.")] = None,
    harden: Annotated[bool, Option("--harden", help="Run the tests, and propose stabler locators.")] = False,
    preview_url: Annotated[str | None, Option(metavar="URL", help="With --harden: where the app runs.")] = None,
    test_command: Annotated[str | None, Option(metavar="CMD", help="With --harden: starts the runner.")] = None,
    out: Annotated[Path, Option(metavar="DIR", help="With --harden: where the report goes.")] = Path("heal-report"),
    apply: Annotated[bool, Option("--apply", help="With --harden: write the proposed edits.")] = False,
    pull_request: Annotated[bool, Option("--pull-request", help="With --harden: open a pull request.")] = False,
) -> None:
    """Score how fragile each locator is, and with --harden propose more stable ones."""
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError("--threshold is a fragility from 0 to 1, such as 0.4.")
    if not harden and (preview_url or test_command or apply or pull_request):
        raise InputError("--preview-url, --test-command, --apply and --pull-request go with --harden.")
    if harden and (as_json or sarif):
        raise InputError("--harden writes report.json into --out. Ask for --json or --sarif in a command of its own.")
    gc.set_threshold(100_000)  # nearly all objects stay alive, so frequent garbage collection only costs time
    read_entries = partial(audit_checkout, Path.cwd(), paths or (), base_ref)
    is_check = threshold is not None
    effective_threshold = DEFAULT_THRESHOLD if threshold is None else threshold

    if harden:
        run_and_report(
            lambda report_progress: harden_checkout(
                HealOptions((), preview_url=preview_url, test_command=test_command, report_progress=report_progress),
                read_entries(),
                effective_threshold,
            ),
            out,
            command_name="audit --harden",
            apply=apply,
            pull_request=pull_request,
        )
        return
    entries = read_entries()
    if sarif:
        try:
            sarif.parent.mkdir(parents=True, exist_ok=True)
            sarif.write_text(formats.format_sarif(entries, effective_threshold, fails=is_check), encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {sarif}: {error.strerror}. Choose another --sarif path.") from error
    if as_json:
        typer.echo(formats.format_json(entries, effective_threshold))
    else:
        noun = "locator" if base_ref is None else "new locator"
        typer.echo(formats.format_table(entries, effective_threshold, only_fragile=is_check, noun=noun))
    if is_check and any(entry.exceeds_threshold(effective_threshold) for entry in entries):
        raise typer.Exit(EXIT_OVER_THRESHOLD)
