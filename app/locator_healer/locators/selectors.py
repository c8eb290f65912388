"""Converts between the `Locator` value and the Playwright selector strings that the healer's browser evaluates."""

from locator_healer.locators.model import Dialect, Locator
from locator_healer.locators.syntax.selector_strings import parse_selector

__all__ = ["format_selector", "parse_selector"]


def format_selector(locator: Locator, dialect: Dialect) -> str:
    """Return the selector for `locator`. Stored baseline keys hash this text, so the format must not change."""
    return dialect.api.format_selector(locator)
