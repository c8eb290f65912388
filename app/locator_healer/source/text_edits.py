"""Creates, applies and relocates `TextEdit`s: byte-exact replacements in source files."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise

from locator_healer.core.errors import InputError
from locator_healer.core.locations import TextEdit
from locator_healer.source.source_text import SourceText

MAX_CONTEXT_BYTES = 1000


def create_text_edit(source: SourceText, start: int, end: int, new: str) -> TextEdit:
    """Return an edit of the bytes from `start` to `end`. Raises UnicodeDecodeError if they are not UTF-8."""
    before, after = _get_line_context(source, start, end)
    return TextEdit(
        source.path, start, source.content[start:end].decode(), new, source.get_line_number(start), before, after
    )


def _get_line_context(source: SourceText, start: int, end: int) -> tuple[str, str]:
    line_start = max(source.get_line_span(source.get_line_number(start))[0], start - MAX_CONTEXT_BYTES)
    line_end = min(source.get_line_span(source.get_line_number(end))[1], end + MAX_CONTEXT_BYTES)
    content = source.content
    return content[line_start:start].decode(errors="replace"), content[end:line_end].decode(errors="replace")


def has_overlap(first: TextEdit, second: TextEdit) -> bool:
    """Return whether the two edits conflict. Equal edits do not: they are applied once."""
    return (
        first != second
        and first.file == second.file
        and (first.start == second.start or (first.start < second.end and second.start < first.end))
    )


def group_by_file(text_edits: Iterable[TextEdit]) -> dict[str, list[TextEdit]]:
    edits_by_file: dict[str, list[TextEdit]] = defaultdict(list)
    for text_edit in sorted(set(text_edits)):
        edits_by_file[text_edit.file].append(text_edit)
    return dict(edits_by_file)


def apply_with_syntax_check(
    content: bytes, text_edits: Iterable[TextEdit], path: str, count_syntax_errors: Callable[[str, bytes], int]
) -> bytes:
    """Return `content` with the `text_edits` for `path` applied.

    Raises InputError if edits overlap, do not match `content`, or add a syntax error.
    """
    sorted_edits = group_by_file(text_edits).get(path, [])
    for first, second in pairwise(sorted_edits):
        if has_overlap(first, second):
            raise InputError(f"Two edits change the same code at {path}:{second.line}. Apply only one of them.")
    parts = []
    position = 0
    for text_edit in sorted_edits:
        if (
            not 0 <= text_edit.start <= len(content)
            or content[text_edit.start : text_edit.end] != text_edit.old.encode()
        ):
            raise InputError(f"{path}:{text_edit.line} has changed since the edit was created. Run heal again.")
        parts += [content[position : text_edit.start], text_edit.new.encode()]
        position = text_edit.end
    edited = b"".join([*parts, content[position:]])
    error_count = count_syntax_errors(path, edited)
    if error_count and error_count > count_syntax_errors(path, content):
        raise InputError(f"The edit would leave a syntax error in {path}. Edit the locator manually.")
    return edited


def relocate_text_edit(text_edit: TextEdit, content: bytes) -> TextEdit | None:
    """Return `text_edit` adjusted to `content`, another revision of its file.

    Returns None unless the edited code is at its original offset or occurs exactly once.
    """
    source = SourceText(text_edit.file, content)
    line_end = "\r\n" if b"\r\n" in content else "\n"
    old, new = (code.replace("\r\n", "\n").replace("\n", line_end) for code in (text_edit.old, text_edit.new))
    offsets = _find_offsets(source, text_edit, old)
    if text_edit.start in offsets and source.get_line_number(text_edit.start) == text_edit.line:
        return replace(text_edit, old=old, new=new)
    # If the edit is already applied, a remaining occurrence is different code with the same text.
    is_already_applied = any(
        source.get_line_number(start) == text_edit.line for start in _find_offsets(source, text_edit, new)
    )
    if len(offsets) != 1 or is_already_applied:
        return None
    return replace(text_edit, start=offsets[0], old=old, new=new, line=source.get_line_number(offsets[0]))


def _find_offsets(source: SourceText, text_edit: TextEdit, code: str) -> list[int]:
    """Return the offsets of `code` within the context of `text_edit`, which redaction may have truncated."""
    needle = code.encode()
    offsets = []
    start = -1
    while (start := source.content.find(needle, start + 1)) >= 0:
        before, after = _get_line_context(source, start, start + len(needle))
        if before.endswith(text_edit.before.lstrip()) and after.startswith(text_edit.after.rstrip()):
            offsets.append(start)
    return offsets
