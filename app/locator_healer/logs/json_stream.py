"""A streaming reader for large JSON documents."""

import json
import re
from collections.abc import Iterator
from typing import Any

MAX_VALUE_LENGTH = 32 * 1024 * 1024
"""The limit for a value that is parsed as a whole, such as the results of one test."""
MAX_DEPTH = 100

_WHITESPACE = re.compile(r"[\s\ufeff]*")
_DECODER = json.JSONDecoder(strict=False)


class JsonStreamError(ValueError):
    """The text is truncated, is not JSON or exceeds a limit."""


class JsonStream:
    """A cursor in JSON text. The caller consumes exactly one value per step of `iter_keys` or `iter_elements`."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks = chunks
        self._text = ""
        self._position = 0
        self._depth = 0

    def iter_keys(self) -> Iterator[str]:
        for _ in self._iter_members("{", "}"):
            key = self.read_value()
            self._consume_character(":")
            yield str(key)

    def iter_elements(self) -> Iterator[None]:
        return self._iter_members("[", "]")

    def iter_values(self) -> Iterator[Any]:
        return (self.read_value() for _ in self.iter_elements())

    def read_value(self) -> Any:
        self.peek_character()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
            except (ValueError, RecursionError) as error:
                if not self._extend_buffer():
                    raise JsonStreamError("it is cut off or is not valid JSON") from error
                continue
            # A number at the end of the buffer may continue in the next chunk.
            if len(self._text) - end > 2 or not self._extend_buffer():
                self._position = end
                return value

    def peek_character(self) -> str:
        """Return the next non-whitespace character, or an empty string at the end."""
        while True:
            whitespace = _WHITESPACE.match(self._text, self._position)
            self._position = whitespace.end() if whitespace else self._position
            if self._position < len(self._text) or not self._extend_buffer():
                return self._text[self._position : self._position + 1]

    def get_unconsumed_text(self) -> str:
        return self._text[self._position :]

    def _iter_members(self, opening: str, closing: str) -> Iterator[None]:
        self._consume_character(opening)
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise JsonStreamError(f"it is nested more than {MAX_DEPTH} deep")
        while self.peek_character() != closing:
            yield
            if self.peek_character() != closing:
                self._consume_character(",")
        self._consume_character(closing)
        self._depth -= 1

    def _consume_character(self, character: str) -> None:
        if self.peek_character() != character:
            raise JsonStreamError("it is cut off or is not valid JSON")
        self._position += 1

    def _extend_buffer(self) -> bool:
        """Double the unconsumed text, so that retrying a long value stays linear. Return False at the end."""
        unconsumed_length = len(self._text) - self._position
        if unconsumed_length > MAX_VALUE_LENGTH:
            raise JsonStreamError(f"one value is not valid JSON or is longer than {MAX_VALUE_LENGTH // 2**20} MB")
        new_chunks, length = [], 0
        for chunk in self._chunks:
            new_chunks.append(chunk)
            length += len(chunk)
            if length > min(unconsumed_length, MAX_VALUE_LENGTH - unconsumed_length):
                break
        if new_chunks:
            self._text, self._position = "".join((self.get_unconsumed_text(), *new_chunks)), 0
        return bool(new_chunks)
