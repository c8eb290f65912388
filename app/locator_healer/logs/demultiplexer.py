"""Separates the programs that share a log.

Turborepo, pnpm, Compose, CI services and the like put a prefix on every line and interleave their children. No list
of them is needed: whatever precedes a line that only a runner prints is that runner's prefix.
"""

import re
from collections.abc import Iterator, Sequence

from locator_healer.logs.collector import LogResultCollector
from locator_healer.logs.section_reader import SectionReader

MAX_PREFIX_LENGTH = 300
MAX_CHANNELS = 32
"""The number of readers that are open at once. The least recently used one is closed first."""

_TIMESTAMP = re.compile(r"\d{4}[-/]\d\d[-/]\d\d[T_]?[\d:.,]*|\d+(?:[:.,]\d+)+|\d{6,}")
_ANY_TIMESTAMP = r"[\d:.,/T_-]++"
_STREAM_MARK = re.compile(r"^(\d\d)[OE]\+?$")  # GitLab: stream number, stdout or stderr, continuation
_COUNT_CHARACTERS = "0123456789*"
_PNPM_PREFIX = re.compile(r"([\w.-]+(?:/[\w.@-]+)+) [\w:.-]+:")


class LogDemultiplexer:
    def __init__(self, reader_types: Sequence[type[SectionReader]], collector: LogResultCollector) -> None:
        self._reader_types = reader_types
        self._collector = collector
        self._open_readers: dict[tuple[type[SectionReader], str], SectionReader] = {}

    def feed_lines(self, lines: str) -> None:
        prefixes: dict[tuple[type[SectionReader], str], str] = {}
        for reader_type in self._reader_types:
            for prefix in dict.fromkeys(_find_prefixes(reader_type, lines)):
                prefixes[reader_type, _build_prefix_pattern(prefix)] = prefix
        for key, prefix in list(prefixes.items())[:MAX_CHANNELS]:
            pnpm_prefix = _PNPM_PREFIX.fullmatch(prefix)
            package_directory = pnpm_prefix[1] if pnpm_prefix else ""
            reader = self._open_readers.pop(key, None) or key[0](self._collector, package_directory)
            self._open_readers[key] = reader
        if len(prefixes) > MAX_CHANNELS:
            self._collector.add_note(f"More than {MAX_CHANNELS} runs are interleaved. Pass each job's own log.")
        for (_, pattern), reader in self._open_readers.items():
            reader.feed_lines("\n".join(["", *re.findall(rf"\n{pattern}(.*)", lines)]) if pattern else lines)
        for key in list(self._open_readers)[:-MAX_CHANNELS]:
            self._open_readers.pop(key).close()

    def close(self) -> None:
        for reader in self._open_readers.values():
            reader.close()


def _find_prefixes(reader_type: type[SectionReader], lines: str) -> Iterator[str]:
    for signature in reader_type.SIGNATURE_PATTERNS:
        for match in signature.finditer(lines):
            start = lines.rfind("\n", max(0, match.start() - MAX_PREFIX_LENGTH), match.start())
            if start >= 0:
                line_start = lines[start + 1 : match.start()]
                prefix = line_start.rstrip(_COUNT_CHARACTERS)
                # Runners indent a count, which tells `  3 failed` from `job 3 failed`.
                if prefix == line_start or prefix.endswith(("  ", "\t")) or not prefix.strip():
                    yield prefix.strip()


def _build_prefix_pattern(prefix: str) -> str:
    """Return a pattern for `prefix` with any timestamp and padding. It leaves the runner's own indentation."""
    if stream := _STREAM_MARK.match(prefix):
        return rf"{stream[1]}[OE]\+?"
    words = (_ANY_TIMESTAMP.join(map(re.escape, _TIMESTAMP.split(word))) for word in prefix.split())
    return r"[ \t]*+" + r"[ \t]++".join(words) if prefix else ""
