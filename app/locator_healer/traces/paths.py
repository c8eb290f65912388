"""Maps the paths and line numbers of the recording machine to those of the repository."""

import hashlib
from collections import defaultdict
from functools import cached_property
from itertools import takewhile
from pathlib import PurePosixPath

from rapidfuzz.distance import Indel

from locator_healer.core.locations import SourceLocation, TestId
from locator_healer.source.files import SourceFiles
from locator_healer.traces.archive import open_archive, read_resource
from locator_healer.traces.model import Trace, TraceCall

MAX_COMPARED_LINES = 20_000


class TracePathResolver:
    def __init__(self, files: SourceFiles) -> None:
        self._files = files
        self._line_maps: dict[tuple[str, str], dict[int, int] | None] = {}

    def resolve_path(self, recorded: str) -> str | None:
        """Return the file with the longest path suffix in common with `recorded`, or None if there is none or a tie."""
        parts = recorded.replace("\\", "/").split("/")[::-1]
        if "node_modules" in parts:
            return None

        def rank_path(path: str) -> tuple[int, bool]:
            path_parts = path.split("/")[::-1]
            common_count = len([*takewhile(lambda pair: pair[0] == pair[1], zip(path_parts, parts, strict=False))])
            return common_count, common_count == len(path_parts)

        paths = sorted(self._paths_by_name.get(parts[0], ()), key=rank_path, reverse=True)
        if not paths or (len(paths) > 1 and rank_path(paths[0]) == rank_path(paths[1])):
            return None
        return paths[0]

    def resolve_test(self, trace: Trace) -> TestId:
        """Return the test of `trace`.

        Its title has a path relative to the test directory, and a stack may have more.
        """
        location, *titles = trace.title.split(" › ")
        spec, _, line = location.replace("\\", "/").rpartition(":")
        recorded_files = (frame.file.replace("\\", "/") for call in trace.calls for frame in call.stack)
        recorded_spec = next((file for file in recorded_files if file.endswith(f"/{spec}")), spec)
        return TestId(
            self.resolve_path(recorded_spec) or spec, tuple(titles), line=int(line) if line.isdecimal() else 0
        )

    def resolve_stack(self, trace: Trace, call: TraceCall) -> tuple[SourceLocation, ...]:
        """Return the stack of `call` in the current revision, or () if one of its lines no longer exists.

        A pull request's tests run on a merge commit, so lines are mapped from the source that `trace` contains.
        """
        locations = []
        for frame in call.stack:
            if path := self.resolve_path(frame.file):
                key = (str(trace.path), frame.file)
                if key not in self._line_maps:
                    self._line_maps[key] = _map_unchanged_lines(
                        _read_recorded_source(trace, frame.file), self._files.read_file(path)
                    )
                line_map = self._line_maps[key]
                line = frame.line if line_map is None else line_map.get(frame.line)
                if line is None:
                    return ()
                locations.append(SourceLocation(path, line, frame.column))
        return tuple(locations)

    @cached_property
    def _paths_by_name(self) -> dict[str, list[str]]:
        paths_by_name = defaultdict(list)
        for path in self._files.list_paths():
            paths_by_name[path.rpartition("/")[2]].append(path)
        return paths_by_name


def _read_recorded_source(trace: Trace, file: str) -> bytes | None:
    digest = hashlib.sha1(file.encode(errors="replace"), usedforsecurity=False).hexdigest()
    with open_archive(trace.path) as archive:
        names = (f"resources/src@{digest}.txt", f"src/{digest}{PurePosixPath(file).suffix}")
        return next(filter(None, (read_resource(archive, name) for name in names)), None)


def _map_unchanged_lines(recorded: bytes | None, current: bytes | None) -> dict[int, int] | None:
    """Map each unchanged line number of `recorded` to its number in `current`; None means the identity mapping."""
    if recorded is None or current is None:
        return None
    before, after = recorded.splitlines(), current.splitlines()
    if before == after or max(len(before), len(after)) > MAX_COMPARED_LINES:
        return None
    blocks = Indel.editops(before, after).as_matching_blocks()
    return {block.a + index + 1: block.b + index + 1 for block in blocks for index in range(block.size)}
