"""Indexes the traces in an artifact directory, and finds the trace and the call of a given failure."""

import os
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from locator_healer.core.errors import InputError
from locator_healer.core.locations import has_path_suffix
from locator_healer.core.titles import is_same_title
from locator_healer.logs.model import Failure
from locator_healer.traces.archive import MAX_ARCHIVE_BYTES, open_archive
from locator_healer.traces.model import Trace, TraceCall
from locator_healer.traces.reader import read_trace_header

MAX_TRACES = 20_000

_BLOB_REPORT = "report.jsonl"


class TraceIndex:
    """The headers of the traces in `directory`. Every zip file is tried, since the HTML report names them by hash."""

    def __init__(self, directory: Path | None) -> None:
        self.headers: list[Trace] = []
        self.notes: list[str] = []
        """The reason for each skipped trace."""
        if directory is None:
            return
        if not directory.is_dir():
            raise InputError(f"{directory} is not a directory. Pass the directory that contains Playwright's traces.")
        paths = sorted(
            Path(parent, name) for parent, _, names in os.walk(directory) for name in names if name.endswith(".zip")
        )
        self._remaining_bytes = MAX_ARCHIVE_BYTES
        paths = [trace for path in paths for trace in self._extract_traces(path)]
        if len(paths) > MAX_TRACES:
            self.notes.append(f"Only {MAX_TRACES:,} of {len(paths):,} traces were read.")
        for path in paths[:MAX_TRACES]:
            try:
                header = read_trace_header(path)
            except InputError as error:
                self.notes.append(str(error))
                continue
            if header.title:
                self.headers.append(header)

    def _extract_traces(self, path: Path) -> list[Path]:
        """Return `[path]`, or the extracted traces if `path` is a blob report (all that a sharded run uploads)."""
        try:
            with open_archive(path) as archive:
                if _BLOB_REPORT not in archive.NameToInfo:
                    return [path]
                members = [member for member in archive.infolist() if member.filename.endswith(".zip")]
                if (size := sum(member.file_size for member in members)) > self._remaining_bytes:
                    raise InputError(f"The traces in {path.name} are over the limit of {MAX_ARCHIVE_BYTES >> 20} MB.")
                self._remaining_bytes -= size
                directory = mkdtemp(dir=self._temp_directory.name)
                # `extract` sanitizes member names, so no file is written outside `directory`.
                return [Path(archive.extract(member, directory)) for member in members]
        except InputError as error:
            self.notes.append(str(error))
            return []

    @cached_property
    def _temp_directory(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="locator-healer-traces-")

    def find_candidates(self, failure: Failure) -> list[Trace]:
        """Return the headers of the traces of the failed test (one per retry and project), most likely first."""
        attachment_directories = {
            attachment.replace("\\", "/").split("/")[-2:][0] for attachment in failure.attachments
        }
        headers = [header for header in self.headers if _is_trace_of_failure(header, failure)]
        return sorted(
            headers,
            key=lambda header: (header.path.parent.name not in attachment_directories, header.browser != "chromium"),
        )


def _is_trace_of_failure(header: Trace, failure: Failure) -> bool:
    location, _, title_path = header.title.partition(" › ")
    spec, _, line = location.replace("\\", "/").rpartition(":")
    if not _is_same_file(spec, failure.spec or failure.file) or line != str(failure.spec_line or line):
        return False
    logged_title = " › ".join((*failure.suites, failure.test))
    if is_same_title(logged_title, title_path):
        return True
    return not failure.suites and is_same_title(logged_title, title_path.split(" › ")[-1])


def _is_same_file(path: str, other_path: str) -> bool:
    shorter, longer = sorted((path.replace("\\", "/"), other_path), key=len)
    return has_path_suffix(longer, shorter)


def find_failed_call(trace: Trace, failure: Failure) -> TraceCall | None:
    """Return the failed call that the log reports. The test may have caught other failures, or failed in cleanup."""
    failed_calls = [call for call in reversed(trace.calls) if call.failed and call.selector]
    for call in failed_calls:
        if any(frame.line == failure.line and _is_same_file(frame.file, failure.file) for frame in call.stack):
            return call
    # A wait for a download or a response times out together with the click that should have caused it.
    return next((call for call in failed_calls if call.end is None), None)
