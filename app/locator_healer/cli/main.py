"""The `locator-healer` command. Each sub-command is the function `command` of the module with its name."""

import sys
from importlib import import_module

import typer

from locator_healer.core.errors import InputError

COMMANDS = (
    "triage", "heal", "record", "apply", "flaky", "audit", "backtest",
    "init", "doctor", "publish", "queue", "action", "serve",
)  # fmt: skip


def build_cli(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

    @app.callback()
    def describe_program() -> None:
        """Repair broken Playwright and Cypress locators, and prove the repair."""

    for name in names:
        app.command(name)(import_module(f"locator_healer.cli.{name}").command)
    return app


def main() -> None:
    requested_commands = tuple(name for name in sys.argv[1:2] if name in COMMANDS)
    try:
        build_cli(requested_commands or COMMANDS)(prog_name="locator-healer")
    except InputError as error:
        typer.echo(f"locator-healer: {error}", err=True)
        sys.exit(2)
