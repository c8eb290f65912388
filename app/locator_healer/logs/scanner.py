"""Parses one input file of any supported format."""

import sys
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from locator_healer.core.errors import InputError
from locator_healer.logs.collector import LogResultCollector
from locator_healer.logs.cypress_log import CypressLogReader
from locator_healer.logs.decoding import decode_stream, normalize_log_lines
from locator_healer.logs.demultiplexer import LogDemultiplexer
from locator_healer.logs.job_metadata import parse_job_metadata
from locator_healer.logs.playwright_log import PlaywrightLogReader
from locator_healer.logs.pytest_log import PytestLogReader
from locator_healer.logs.reports import EmbeddedReportReader, read_leading_reports
from locator_healer.logs.run_errors import RunErrorReader

STANDARD_INPUT = Path("-")
LOG_FILE_SUFFIXES = (".log", ".txt", ".out", ".json", ".xml")
"""The suffixes of the files that are read in a directory."""

_EMPTY_NOTE = "It is empty. Capture the runner's output with `2>&1 | tee e2e.log`, and pass that file."
_BINARY_NOTE = "It is not text. If it is an archive, unpack it and pass the directory."
_UNRELATED_NOTE = (
    "It holds no Playwright or Cypress run. Pass the log of the job that ran them, or its JSON or JUnit report. "
    "If this is that log, the runner stopped before its first test: fix the error that it printed."
)


def scan_stream(stream: BinaryIO, keep_history: bool = False) -> LogResultCollector:
    """Parse `stream`. If no runner's output is recognized, the only note gives the reason."""
    collector = LogResultCollector(keep_history)
    chunks = decode_stream(stream)
    head = next(chunks, "")
    if head.startswith(("PK\x03\x04", "\x1f\ufffd\x08")):
        collector.notes[_BINARY_NOTE] = None
        return collector
    demultiplexer = LogDemultiplexer(
        (PlaywrightLogReader, CypressLogReader, PytestLogReader, EmbeddedReportReader, RunErrorReader), collector
    )
    for lines in normalize_log_lines(read_leading_reports(chain([head], chunks), collector)):
        parse_job_metadata(lines, collector)
        demultiplexer.feed_lines(lines)
        if collector.has_overflowed:
            break
    demultiplexer.close()
    if not collector.is_recognized:
        collector.notes[_BINARY_NOTE if "\0" in head else _UNRELATED_NOTE if head.strip() else _EMPTY_NOTE] = None
    return collector


def scan_path(path: Path, keep_history: bool = False) -> LogResultCollector:
    if path == STANDARD_INPUT:
        return scan_stream(sys.stdin.buffer, keep_history)
    try:
        with path.open("rb") as stream:
            return scan_stream(stream, keep_history)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Pass a log, a report or a directory of them."
        ) from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def find_log_files(paths: Sequence[Path]) -> Iterator[tuple[Path, bool]]:
    """Yield each file to read, and whether `paths` names it explicitly."""
    for path in dict.fromkeys(paths):
        if path == STANDARD_INPUT or not path.is_dir():
            yield path, True
            continue
        for file in sorted(path.rglob("*")):
            path_segments = file.relative_to(path).parts
            if (
                file.suffix.lower() in LOG_FILE_SUFFIXES
                and not {"node_modules", ".git"} & set(path_segments)
                and file.is_file()
            ):
                yield file, False
