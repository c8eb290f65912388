"""The source change that an option makes. It is derived from the text edits, so it cannot differ from the patch."""

import re
from collections.abc import Iterator

from locator_healer.core.locations import TextEdit
from locator_healer.core.report import Edit, EditOption
from locator_healer.locators.frameworks import ALL_LOCATOR_METHODS

_LOCATOR_METHODS = ALL_LOCATOR_METHODS - {"and", "describe"}
_TOKEN = re.compile(
    r"""(?P<literal>(?P<quote>['"`])(?:\\.|(?!(?P=quote))[^\\])*+(?P=quote)"""
    r"""|(?:(?<=[(,:=])|(?<=[(,:=] ))/(?![/*])(?:\\.|[^\\/\n])++/[a-z]*)"""
    r"""|(?P<word>[\w$]++)(?P<call>\()?|[()]""",
    re.DOTALL,
)
MAX_CONTEXT_LENGTH = 500
"""Characters on each side of a text edit that are searched for the enclosing call."""


def get_code_change(edit: Edit, option: EditOption) -> tuple[str, str]:
    """Return the code before and after `option`, each on one line, or both locators if it has no text edits."""
    if not option.text_edits:
        return edit.old_locator, option.locator
    old_parts, new_parts = zip(*map(expand_text_edit, option.text_edits), strict=True)
    return " … ".join(old_parts), " … ".join(new_parts)


def expand_text_edit(text_edit: TextEdit) -> tuple[str, str]:
    """Return `text_edit.old` and `text_edit.new` with the literal and the chain of locator calls around them.

    The rest of the line is omitted, because it may hold a password.
    """
    before, after = text_edit.before[-MAX_CONTEXT_LENGTH:], text_edit.after[:MAX_CONTEXT_LENGTH]
    line = before + text_edit.old + after
    start, end = len(before), len(before) + len(text_edit.old)
    ranges = sorted(_find_code_ranges(line))
    for range_start, range_end, is_call in (*ranges, *reversed(ranges)):
        is_chained = is_call and line[end:range_start] in ("", ".") and line[range_end:start] in ("", ".")
        if is_chained or (range_start < end and start < range_end):
            start, end = min(start, range_start), max(end, range_end)
    if line.count("(", start, end) > line.count(")", start, end) and line.startswith(")", end):
        end += 1
    head, tail = before[start:], line[len(before) + len(text_edit.old) : end]
    old_code, new_code = (_join_lines(head + code + tail).removeprefix(".") for code in (text_edit.old, text_edit.new))
    return old_code, new_code


def _find_code_ranges(line: str) -> Iterator[tuple[int, int, bool]]:
    """Yield the start, end and `is_call` of each literal and each complete locator call in `line`."""
    open_calls: list[re.Match[str]] = []
    for token in _TOKEN.finditer(line):
        if token["literal"]:
            yield *token.span(), False
        elif token[0].endswith("("):
            open_calls.append(token)
        elif token[0] == ")" and open_calls and (call := open_calls.pop())["word"] in _LOCATOR_METHODS:
            yield call.start(), token.end(), True


def _join_lines(code: str) -> str:
    return " ".join(filter(None, (line.strip() for line in code.split("\n"))))
