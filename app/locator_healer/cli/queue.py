"""`locator-healer queue`."""

import json
from pathlib import Path
from typing import Annotated

import typer

lazy from locator_healer.automation.approval_queue import format_queue_table, load_approval_queue
lazy from locator_healer.automation.local_checkout import create_github_client


def command(
    repository: Annotated[str | None, typer.Option(metavar="OWNER/NAME", help="Default: the `origin` remote.")] = None,
    owner: Annotated[str | None, typer.Option(metavar="LOGIN", help="Only this user's or team's proposals.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the proposals that wait for a decision, with confidence, owner and expiry."""
    load_errors: list[str] = []
    with create_github_client(Path.cwd(), repository) as client:
        queue = load_approval_queue(client, load_errors)
    if owner:
        queue = [proposal for proposal in queue if (proposal.owner or "").lower() == owner.lstrip("@").lower()]
    if as_json:
        typer.echo(json.dumps({"proposals": [proposal.model_dump(mode="json") for proposal in queue]}, indent=2))
    else:
        typer.echo(format_queue_table(queue) if queue else "No proposal is waiting.")
    for message in load_errors:
        typer.echo(f"locator-healer: {message}", err=True)
