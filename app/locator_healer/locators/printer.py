"""Formats locators as JavaScript source."""

import json
import re

from locator_healer.locators.calls import CallArgument, LocatorCall
from locator_healer.locators.model import Dialect, Locator, Pattern
from locator_healer.locators.syntax.quoting import normalize_pattern

_SHORT_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "${": "\\${"}
# Characters that end a line, cannot be saved as UTF-8, or would hide or reorder code in a review.
_NON_PRINTABLE = r"\x00-\x1f\x7f-\xa0\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff"


def format_locator(
    locator: Locator, dialect: Dialect, quote: str = "'", *, chained: bool = False, page: str = "page"
) -> str:
    """Return the call chain without a receiver. `page` is the receiver of inner locators, as in `filter({ has })`."""
    calls = dialect.api.build_calls(locator, chained=chained)
    return ".".join(format_call(call, quote, page=page) for call in calls)


def format_call(call: LocatorCall, quote: str = "'", *, page: str = "page") -> str:
    return f"{call.method}({', '.join(format_argument(argument, quote, page=page) for argument in call.arguments)})"


def format_argument(argument: CallArgument, quote: str = "'", *, page: str = "page") -> str:
    if isinstance(argument, str):
        return format_string_literal(argument, quote)
    if isinstance(argument, Pattern):
        pattern = normalize_pattern(argument)
        return f"/{pattern.source}/{pattern.flags}"
    if isinstance(argument, Locator):
        return f"{page}.{format_locator(argument, Dialect(), quote, page=page)}"
    if isinstance(argument, dict):
        options = ", ".join(f"{name}: {format_argument(value, quote, page=page)}" for name, value in argument.items())
        return f"{{ {options} }}" if options else "{}"
    return "undefined" if argument is None else json.dumps(argument)


def format_string_literal(text: str, quote: str = "'") -> str:
    """Return a literal for `text`. Like a code formatter, use the other quote character if it needs fewer escapes."""
    other_quote = {"'": '"', '"': "'"}.get(quote, quote)
    quote = other_quote if text.count(quote) > text.count(other_quote) else quote
    return quote + escape_string(text, quote) + quote


def escape_string(text: str, quote: str) -> str:
    """Escape `text` for a literal delimited by `quote`. With a double quote, the result is also valid in JSON."""

    def escape_character(match: re.Match[str]) -> str:
        if match[0] == quote:
            return "\\" + quote
        return _SHORT_ESCAPES.get(match[0]) or f"\\u{ord(match[0]):04x}"

    substitution = r"|\$\{" if quote == "`" else ""
    return re.sub(rf"[\\{quote}{_NON_PRINTABLE}]{substitution}", escape_character, text)


def format_plain_selector(locator: Locator, dialect: Dialect) -> str | None:
    """Return one selector string in public syntax that is equivalent to `locator`, or None if none is readable."""
    return dialect.api.format_plain_selector(locator)
