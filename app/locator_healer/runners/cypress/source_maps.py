"""Maps stack frames in Cypress's bundles to locations in the user's files."""

import json
import os
import re
from base64 import b64decode
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from locator_healer.core.locations import SourceLocation
from locator_healer.runners.project import Project

_STACK_FRAME = re.compile(r"/tests\?p=([^\n]*?):(\d+):(\d+)\)?$", re.MULTILINE)
_INLINE_SOURCE_MAP = re.compile(rb"^//# sourceMappingURL=data:[^,\n]*;base64,([\w+/=]+)", re.MULTILINE)
_WEBPACK_PREFIX = re.compile(r"webpack://(?:@[^/]+/)?[^/]*/")
_BASE64_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"


class Bundle:
    """The preprocessor's output for `entry_path`. Only the requested lines of its source map are decoded."""

    def __init__(self, project: Project, working_directory: Path, entry_path: Path, bundle_path: Path) -> None:
        self._project = project
        # Webpack names sources relative to its working directory, other bundlers relative to the bundle.
        self._base_directories = (bundle_path.parent, working_directory)
        self._unprocessed_file = project.get_relative_path(entry_path) if bundle_path == entry_path else None
        source_map = _read_source_map(bundle_path)
        self._sources: list[str] = source_map.get("sources", [])
        self._mapping_lines: list[str] = source_map.get("mappings", "").split(";")
        self._line_states = {0: (0, 0, 0)}
        self._locations: dict[tuple[int, int], SourceLocation | None] = {}

    def get_source_location(self, line: int, column: int) -> SourceLocation | None:
        if self._unprocessed_file:
            return SourceLocation(self._unprocessed_file, line, column)
        if line > len(self._mapping_lines):
            return None
        if (line, column) not in self._locations:
            self._locations[line, column] = self._decode_position(line - 1, column - 1)
        return self._locations[line, column]

    def _decode_position(self, line_index: int, column_index: int) -> SourceLocation | None:
        source_index, source_line, source_column = self._compute_line_state(line_index)
        segment_start = 0
        is_mapped = False
        for deltas in map(_decode_vlq, filter(None, self._mapping_lines[line_index].split(","))):
            segment_start += deltas[0]
            if segment_start > column_index:
                break
            is_mapped = len(deltas) > 1
            if is_mapped:
                source_index += deltas[1]
                source_line += deltas[2]
                source_column += deltas[3]
        file = self._resolve_source(self._sources[source_index]) if is_mapped else None
        return SourceLocation(file, source_line + 1, source_column + 1) if file else None

    def _compute_line_state(self, line_index: int) -> tuple[int, int, int]:
        """Return the source index, line and column at the start of a line: the sum of all earlier deltas.

        The order of a sum is irrelevant, so each distinct segment is decoded once and multiplied by its count.
        """
        cached_index = max(index for index in self._line_states if index <= line_index)
        source_index, source_line, source_column = self._line_states[cached_index]
        for segment, count in Counter(",".join(self._mapping_lines[cached_index:line_index]).split(",")).items():
            if len(deltas := _decode_vlq(segment)) > 1:
                source_index += count * deltas[1]
                source_line += count * deltas[2]
                source_column += count * deltas[3]
        return self._line_states.setdefault(line_index, (source_index, source_line, source_column))

    def _resolve_source(self, source: str) -> str | None:
        name = _WEBPACK_PREFIX.sub("", source, count=1)
        for directory in self._base_directories:
            path = Path(os.path.normpath(directory / name))
            file = self._project.get_relative_path(path)
            if file and path.is_file():
                return file
        return None


def _read_source_map(bundle_path: Path) -> Any:
    if inline_maps := _INLINE_SOURCE_MAP.findall(bundle_path.read_bytes()):
        return json.loads(b64decode(inline_maps[-1]))
    map_path = bundle_path.with_name(f"{bundle_path.name}.map")
    return json.loads(map_path.read_bytes()) if map_path.exists() else {}


class BundleIndex:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._bundles_by_url_path: dict[str, Bundle] = {}

    def add_bundle(self, cypress_root: Path, working_directory: Path, entry_path: Path, bundle_path: Path) -> None:
        bundle = Bundle(self._project, working_directory, entry_path, bundle_path)
        self._bundles_by_url_path[Path(os.path.relpath(entry_path, cypress_root)).as_posix()] = bundle
        # Cypress requests a file outside its project by the absolute path.
        self._bundles_by_url_path[entry_path.as_posix()] = bundle

    def resolve_stack(self, stack: str) -> tuple[SourceLocation, ...]:
        """Return the frames of `stack` that are in the user's files, innermost first."""
        locations = []
        for url_path, line, column in _STACK_FRAME.findall(stack):
            bundle = self._bundles_by_url_path.get(unquote(url_path)) or self._bundles_by_url_path.get(url_path)
            if bundle and (location := bundle.get_source_location(int(line), int(column))):
                locations.append(location)
        return tuple(locations)


@cache
def _decode_vlq(segment: str) -> tuple[int, ...]:
    """Decode base64 VLQ: five bits per digit, least significant first, with the sign in the lowest bit of a value."""
    numbers = []
    value = shift = 0
    for digit in map(_BASE64_DIGITS.index, segment):
        value |= (digit & 31) << shift
        shift += 5
        if digit < 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return tuple(numbers)
