"""The base class of the log readers, which splits a stream of lines into sections."""

import re
from abc import ABC, abstractmethod
from typing import ClassVar

from locator_healer.logs.collector import LogResultCollector

type SectionMarker = re.Match[str]


class SectionReader(ABC):
    """Reads one runner's lines. A section runs from one match of `SECTION_MARKER_PATTERN` to the next."""

    SIGNATURE_PATTERNS: ClassVar[tuple[re.Pattern[str], ...]]
    """Each matches a line that only this runner prints. The text before it, apart from a count, is the prefix."""
    SECTION_MARKER_PATTERN: ClassVar[re.Pattern[str]]
    """Its `lastgroup` names the kind of section."""
    MAX_SECTION_LENGTH: ClassVar[int] = 1024 * 1024
    """A longer section keeps only its start and its end, which hold the message and the stack."""

    def __init__(self, collector: LogResultCollector, package_directory: str) -> None:
        self.collector = collector
        self.package_directory = package_directory
        """The package's directory, if the line prefix names it."""
        self._marker: SectionMarker | None = None
        self._body = ""

    @abstractmethod
    def read_section(self, marker: SectionMarker, body: str) -> None: ...

    @abstractmethod
    def finish_run(self) -> None:
        """Pass the results of the current run to the collector."""

    def is_quoted_marker(self, marker: SectionMarker, section: SectionMarker) -> bool:
        """Return whether `marker` is only part of the text of `section`."""
        return False

    def feed_lines(self, lines: str) -> None:
        position = 0
        for marker in self.SECTION_MARKER_PATTERN.finditer(lines):
            if self._marker and self.is_quoted_marker(marker, self._marker):
                continue
            if self._marker:
                self.read_section(self._marker, self._body + lines[position : marker.start()])
            self._marker, self._body, position = marker, "", marker.end()
        if self._marker:
            self._body += lines[position:]
            if len(self._body) > self.MAX_SECTION_LENGTH:
                half_length = self.MAX_SECTION_LENGTH // 2
                self._body = f"{self._body[:half_length]}\n{self._body[-half_length // 2 :]}"

    def close(self) -> None:
        if self._marker:
            self.read_section(self._marker, self._body)
        self.finish_run()
