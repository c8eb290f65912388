"""The steps that `heal`, `flaky` and `audit --harden` share: progress, report, pull request and --apply."""

from collections.abc import Callable
from pathlib import Path

import typer

from locator_healer.core.git import Checkout
from locator_healer.repair.checkout_notes import add_checkout_notes
from locator_healer.repair.context import HealResult
from locator_healer.reporting.report_directory import list_previous_report_files, write_report
from locator_healer.reporting.terminal import print_summary, show_progress
from locator_healer.runners.protection.session import protect_checkout
lazy from locator_healer.automation.local_checkout import check_publish_access, publish_report_directory
lazy from locator_healer.repair.apply import apply_proposed_edits


def run_and_report(
    run_heal: Callable[[Callable[[str], None]], HealResult],
    output_directory: Path,
    *,
    command_name: str,
    apply: bool,
    pull_request: bool,
) -> None:
    """Call `run_heal` with a progress callback, after checking that its result can be written and published."""
    root = Checkout.discover(Path.cwd()).root
    list_previous_report_files(output_directory)
    if pull_request:
        check_publish_access(root)
    with protect_checkout(root, command_name) as session:
        with show_progress() as report_progress:
            result = add_checkout_notes(run_heal(report_progress), session)
        write_report(output_directory, result.report, result.images, result.patch)
        print_summary(result.report, output_directory)
        if pull_request:
            typer.echo(publish_report_directory(output_directory, root).summary)
        if apply and result.patch:
            apply_proposed_edits(root, result.report)
            typer.echo("The proposed edits are now in your checkout.")
