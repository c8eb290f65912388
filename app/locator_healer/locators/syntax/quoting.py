"""Quotes and escapes text for CSS, XPath and JavaScript regular expressions."""

import re

from tinycss2.serializer import serialize_identifier

from locator_healer.locators.steps import Pattern

_LINE_TERMINATOR_ESCAPES = {"\n": r"\n", "\r": r"\r", "\u2028": r"\u2028", "\u2029": r"\u2029"}


def quote_css_string(text: str, quote: str = '"') -> str:
    escaped = text.replace("\\", "\\\\").replace(quote, "\\" + quote)
    return quote + re.sub(r"[\x00-\x1f\x7f]", lambda match: f"\\{ord(match[0]):x} ", escaped) + quote


def escape_css_identifier(text: str) -> str:
    return str(serialize_identifier(text))


def is_plain_identifier(text: str) -> bool:
    """Return whether `text` can follow `#` or `.` without escapes."""
    return re.fullmatch(r"-?[A-Za-z_][\w-]*", text, re.ASCII) is not None


def format_css_attribute(name: str, value: str, operator: str = "=") -> str:
    return f"[{escape_css_identifier(name)}{operator}{quote_css_string(value)}]"


def quote_xpath_string(text: str, quote: str = '"') -> str:
    """Quote `text`. XPath 1.0 has no escapes, so a text with both quote characters becomes a `concat()` call."""
    for candidate_quote in (quote, '"', "'"):
        if candidate_quote not in text:
            return candidate_quote + text + candidate_quote
    return "concat(" + ", '\"', ".join(f'"{part}"' for part in text.split('"')) + ")"


def escape_regex(text: str) -> str:
    """Return the source of a JavaScript regular expression that matches `text` literally."""
    escaped = re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", text)
    return escaped.translate(str.maketrans(_LINE_TERMINATOR_ESCAPES))


def normalize_pattern(pattern: Pattern) -> Pattern:
    """Return the canonical form of `pattern`, without the escapes that Playwright adds inside a selector."""

    def normalize_token(match: re.Match[str]) -> str:
        token = match[0]
        if token[0] == "[":
            return re.sub(r"\\.", normalize_token, token, flags=re.DOTALL)
        if token[0] == "\\":
            return token[1] if token[1] in "\"'`>" else token
        return "\\/"

    source = re.sub(r"\\.|\[(?:\\.|[^\\\]])*+\]?|/", normalize_token, pattern.source, flags=re.DOTALL)
    return Pattern(source.translate(str.maketrans(_LINE_TERMINATOR_ESCAPES)) or "(?:)", "".join(sorted(pattern.flags)))
