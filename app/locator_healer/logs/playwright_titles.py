"""Parses the line that names a test in Playwright's reporters: project, location, suites, title and tags."""

import re
from typing import NamedTuple, Self

from locator_healer.core.titles import TAG_PATTERN
from locator_healer.logs.collector import ParsedAttempt, ParsedTest, parse_integer
from locator_healer.logs.stack_frames import to_posix_path

TITLE_SEPARATOR = " › "
LOCATION_PATTERN = r"(?:\[[^\n›]{1,200}\]\ ›\ )?[^\s›…][^\n›]{0,400}:[\d*]{1,9}:[\d*]{1,9}\ ›\ "
"""The text before the titles. An ellipsis marks a line that was truncated to the terminal's width."""

_TITLE = re.compile(r"(?:\[([^›]*)\] › )?([^›]*):([\d*]+):([\d*]+) › (.*)")


class PlaywrightTitle(NamedTuple):
    project: str
    spec: str
    line: int | None
    column: int | None
    parts: tuple[str, ...]
    """Suites, the test's own title and, in the heading of an error, the steps that failed."""

    @classmethod
    def from_line(cls, text: str) -> Self | None:
        match = _TITLE.match(text.rstrip("─ ").lstrip())
        if match is None:
            return None
        parts = tuple(match[5].split(TITLE_SEPARATOR))
        return cls(match[1] or "", to_posix_path(match[2]), parse_integer(match[3]), parse_integer(match[4]), parts)

    def is_truncation_of(self, full_title: Self) -> bool:
        """Return whether this title is `full_title` truncated in the middle of one of its parts."""
        start, text = TITLE_SEPARATOR.join(self.parts), TITLE_SEPARATOR.join(full_title.parts)
        return (
            self[:4] == full_title[:4] and text.startswith(start) and full_title.parts[: len(self.parts)] != self.parts
        )

    def to_parsed_test(self, attempts: tuple[ParsedAttempt, ...], tags: tuple[str, ...] = ()) -> ParsedTest:
        words = self.parts[-1].split(" ")
        while len(words) > 1 and TAG_PATTERN.fullmatch(words[-1]):
            words.pop()
        titles = (*self.parts[:-1], " ".join(words))
        all_tags = extract_tags(*self.parts, *tags)
        return ParsedTest("playwright", self.spec, titles, attempts, self.project, self.line, all_tags)


def extract_tags(*titles: str) -> tuple[str, ...]:
    return tuple(sorted({tag for title in titles for tag in TAG_PATTERN.findall(title)}))
