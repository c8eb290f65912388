"""Decodes a log into the text that the runner wrote, one chunk at a time."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

CHUNK_SIZE = 256 * 1024
MAX_LINE_LENGTH = 4 * 1024 * 1024

_ESCAPE_CODE = re.compile(r"\x1b(?:\[[0-9;?]{0,40}[A-Za-z]|[\]_][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))")
_TRUNCATED_ESCAPE_CODE = re.compile(r"\x1b\[?[0-9;]{0,40}\Z")
_NEXT_ROW = re.compile(r"\x1b\[[0-9]{0,9}E")  # on a terminal, the list reporter ends a rewritten line with this
_TIMESTAMP = r"\ufeff?[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]{8,20}Z ?"
# A runner marker only at the start of a line or after its timestamp. Elsewhere it is part of a title or a message.
_RUNNER_MARKER = r"##\[(?:error|notice)\]"
_LINE_PREFIX = re.compile(rf"\n(?:{_TIMESTAMP}(?:{_RUNNER_MARKER})?|\ufeff?{_RUNNER_MARKER})")
# `gh run view --log` puts the job and the step first.
_TIMESTAMP_COLUMN = re.compile(rf"\t{_TIMESTAMP}(?:{_RUNNER_MARKER})?")
# A workflow command as Playwright prints it. A title that quotes one follows a location, or encodes no line break.
_ANNOTATION = re.compile(
    r"\n([^\n›]{0,300}?)::(?:error (?=.*%0A)|notice (?=title=🎭))(?:.*?,col=\d+|.*?)::(.*)",
)
_LINE = re.compile(r"\n([ \xa0]*+)(.*)")
_PROGRESS_DOTS = "·°×±FT"


def decode_stream(stream: BinaryIO) -> Iterator[str]:
    head = stream.read(4)
    reader = io.BufferedReader(_PrefixedStream(head, stream))
    text = io.TextIOWrapper(reader, json.detect_encoding(head), errors="replace")
    return iter(lambda: text.read(CHUNK_SIZE), "")


class _PrefixedStream(io.RawIOBase):
    """A stream that yields `head`, already read from the unseekable `rest`, and then `rest`."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def strip_ansi_codes(text: str) -> str:
    return _ESCAPE_CODE.sub("", _NEXT_ROW.sub("\n", text)) if "\x1b" in text else text


def normalize_log_lines(chunks: Iterable[str]) -> Iterator[str]:
    """Yield blocks of whole lines, without color codes, timestamps or workflow commands.

    Each line starts with a line break, because patterns with a literal prefix are searched faster.
    """
    partial_line = "\n"
    for chunk in chunks:
        end = chunk.rfind("\n")
        if end >= 0:
            yield _normalize_text(partial_line + chunk[:end])
            partial_line = chunk[end:]
        elif len(partial_line) < MAX_LINE_LENGTH:
            partial_line += chunk
    yield _normalize_text(_TRUNCATED_ESCAPE_CODE.sub("", partial_line))


def _normalize_text(text: str) -> str:
    text = _LINE_PREFIX.sub("\n", strip_ansi_codes(text))
    if "\t" in text:
        text = _TIMESTAMP_COLUMN.sub(" ", text)
    if "%0A" in text or "::notice" in text:
        text = _ANNOTATION.sub(_expand_annotation, text)
    if "\xa0" in text:
        text = _LINE.sub(_replace_no_break_spaces, text)
    return strip_trailing_whitespace(text.replace("\ufeff", ""))


def strip_trailing_whitespace(text: str) -> str:
    """Remove the spaces and tabs that terminals and editors leave at the end of each line."""
    if " \n" not in text and "\t\n" not in text:
        return text.rstrip(" \t")
    return "\n".join([line.rstrip(" \t") for line in text.split("\n")])


def _replace_no_break_spaces(line: re.Match[str]) -> str:
    """Undo the no-break spaces of a log copied from a web page. Those among plain spaces are content, and stay."""
    content = line[2] if " " in line[2] else line[2].replace("\xa0", " ")
    return "\n" + " " * len(line[1]) + content


def _expand_annotation(annotation: re.Match[str]) -> str:
    """Expand a workflow command of Playwright's `github` reporter into the lines that it encodes."""
    prefix = annotation[1].rstrip(_PROGRESS_DOTS)
    lines = annotation[2].replace("%0D", "").split("%0A")
    return "".join(f"\n{prefix}{line.replace('%25', '%')}" for line in lines if line)
