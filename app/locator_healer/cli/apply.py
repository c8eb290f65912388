"""`locator-healer apply`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

lazy from locator_healer.core.errors import InputError
lazy from locator_healer.core.git import Checkout
lazy from locator_healer.repair.apply import apply_edits, select_edits
lazy from locator_healer.reporting.code_change import get_code_change
lazy from locator_healer.reporting.formatting import format_count
lazy from locator_healer.reporting.report_directory import load_report
lazy from locator_healer.runners.protection.session import protect_checkout


def command(
    edits: Annotated[
        list[str] | None,
        Argument(metavar="[ID[:N]]...", help="Edits by id; N picks an option. With none, the proposed edits."),
    ] = None,
    held: Annotated[bool, Option("--held", help="Also apply the edits held only because they are asserted.")] = False,
    group: Annotated[bool, Option("--group", help="Also apply the edits that follow from the same rename.")] = False,
    report: Annotated[Path, Option(metavar="DIR", help="The directory that `heal` wrote.")] = Path("heal-report"),
) -> None:
    """Write edits from a report into the checkout: all selected edits, or none if one fails."""
    if group and not edits:
        raise InputError("--group needs the id of one edit of the group.")
    heal_report = load_report(report)
    choices = select_edits(heal_report, edits or (), held=held, group=group)
    root = Checkout.discover(Path.cwd()).root
    with protect_checkout(root, "apply"):
        changed_files = apply_edits(root, heal_report, choices)
    for choice in choices:
        new_code = get_code_change(choice.edit, choice.option)[1]
        warning = "" if choice.option == choice.edit.chosen_option else "  (the tests were not run with this option)"
        typer.echo(f"{choice.edit.id}  {choice.edit.location}  {new_code}{warning}")
    if not choices:
        typer.echo("The report has no such edit, so nothing was changed.")
    elif changed_files:
        typer.echo(f"Changed {format_count(len(changed_files), 'file')}.")
    else:
        typer.echo("The checkout has these edits already.")
    remaining_edits = [
        edit
        for edit in heal_report.edits
        if edit.outcome == "held" and all(edit is not choice.edit for choice in choices)
    ]
    if remaining_edits and not edits:
        typer.echo("Held, to apply by id: " + ", ".join(f"{edit.id} ({edit.reason})" for edit in remaining_edits))
