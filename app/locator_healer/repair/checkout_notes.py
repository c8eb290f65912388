"""Adds the paths that a command's runs left changed to its report."""

from collections.abc import Callable
from pathlib import Path

from locator_healer.core.git import Checkout
from locator_healer.repair.context import HealResult
from locator_healer.runners.protection.session import CheckoutSession, get_active_session, protect_checkout


def add_checkout_notes(result: HealResult, session: CheckoutSession) -> HealResult:
    return result.copy_with_notes(*session.collect_notes())


def run_protected(directory: Path, command_name: str, run: Callable[[], HealResult]) -> HealResult:
    """Call `run` in a session of the checkout around `directory`. A caller with its own session adds the notes."""
    if get_active_session():
        return run()
    with protect_checkout(Checkout.discover(directory).root, command_name) as session:
        return add_checkout_notes(run(), session)
