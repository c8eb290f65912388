"""Splits identifiers and texts into words: `saveUser`, `save-user`, `save_user` and "Save user" have the same two."""

import re
from collections.abc import Callable

UNSPACED_SCRIPT_RANGES = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, kana and Han, which are written without spaces. A run of these characters is one word."""

# The second alternative ends an acronym: `HTMLParser`, but not the plural `URLs`.
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD_OR_NUMBER = re.compile(rf"[{UNSPACED_SCRIPT_RANGES}]+|\d+|[^\W\d_{UNSPACED_SCRIPT_RANGES}]+")
_ALPHANUMERIC_WORD = re.compile(rf"[{UNSPACED_SCRIPT_RANGES}]+|[^\W_{UNSPACED_SCRIPT_RANGES}]+")


def split_identifier(
    text: str, *, split_digits: bool = True, normalize: Callable[[str], str] = str.casefold
) -> list[str]:
    """Return the words of `text` in order, split at camel case, whitespace and punctuation.

    With `split_digits`, `row12` is `row` and `12`. `normalize` is applied once camel case has been split.
    """
    pattern = _WORD_OR_NUMBER if split_digits else _ALPHANUMERIC_WORD
    return pattern.findall(normalize(_CAMEL_CASE_BOUNDARY.sub(" ", text)))
