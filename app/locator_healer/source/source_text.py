"""The bytes of a source file, indexed by line."""

from bisect import bisect_right
from codecs import BOM_UTF8
from functools import cached_property
from itertools import accumulate


class SourceText:
    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self.content = content

    @cached_property
    def _line_starts(self) -> list[int]:
        starts = [0, *accumulate(map(len, self.content.splitlines(keepends=True)))]
        starts[0] = len(BOM_UTF8) if self.content.startswith(BOM_UTF8) else 0
        return starts if self.content.endswith((b"\n", b"\r")) else starts[:-1] or [0]

    def get_line_number(self, offset: int) -> int:
        return max(1, bisect_right(self._line_starts, offset))

    def get_line_span(self, line: int) -> tuple[int, int]:
        """Return the start and end offsets of `line`, without its line terminator."""
        starts = self._line_starts
        size = len(self.content)
        if not 1 <= line <= len(starts):
            return size, size
        start = starts[line - 1]
        end = starts[line] if line < len(starts) else size
        return start, start + len(self.content[start:end].rstrip(b"\r\n"))
