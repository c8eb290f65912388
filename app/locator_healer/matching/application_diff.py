"""The application's own diff as evidence: which ids, classes, attribute values and texts were renamed, and where."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, Self

from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq
from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from locator_healer.core.errors import InputError
from locator_healer.core.locations import SourceLocation
from locator_healer.matching.markup_values import MarkupValue, extract_markup_values, is_application_file

MAX_ALIGNED_VALUES = 5000
"""On one side of one run of changed lines. A larger change is a rewrite, in which nothing counts as renamed."""
MAX_COMPARED_VALUES = 40
"""Between two unchanged values, for pairing by likeness."""
MIN_SIMILARITY = 60

_PLACEHOLDER = re.compile(r"\$\{[^{}]*\}|\{\{[^{}]*\}\}|[%#]?\{[^{}]*\}|%(?:\(\w+\))?[sd]")


@dataclass(frozen=True, slots=True)
class DiffRename:
    old: str
    new: str
    location: SourceLocation
    """Where the new value stands."""


class _LocatedValue(NamedTuple):
    value: MarkupValue
    line: int


class _DiffFile:
    """One changed file. Its lines are read when first asked about."""

    def __init__(self, patch: PatchedFile) -> None:
        self._patch = patch
        self.path: str = patch.path

    @cached_property
    def _changes(self) -> list[tuple[list[_LocatedValue], list[_LocatedValue]]]:
        changes = []
        for hunk in self._patch:
            for unchanged, run in groupby(hunk, lambda line: line.is_context):
                if not unchanged:
                    lines = list(run)
                    old = [(line.value, line.source_line_no or 0) for line in lines if line.is_removed]
                    new = [(line.value, line.target_line_no or 0) for line in lines if line.is_added]
                    changes.append((self._extract_values(old), self._extract_values(new)))
        return changes

    def _extract_values(self, lines: list[tuple[str, int]]) -> list[_LocatedValue]:
        return [
            _LocatedValue(value, number) for text, number in lines for value in extract_markup_values(text, self.path)
        ]

    @cached_property
    def added_text_counts(self) -> Counter[str]:
        return Counter(item.value.text for _, new in self._changes for item in new if item.value.kind != "tag")

    @cached_property
    def removed_values(self) -> list[_LocatedValue]:
        """Values that the file has fewer of now. The others only moved."""
        old = [item for old, _ in self._changes for item in old if item.value.kind != "tag"]
        fewer = Counter(item.value.text for item in old) - self.added_text_counts
        return [item for item in old if item.value.text in fewer]

    @cached_property
    def renames(self) -> list[tuple[MarkupValue, _LocatedValue]]:
        lost = {item.value.text for item in self.removed_values}
        moved_here = {item.value.text for old, _ in self._changes for item in old} - lost
        return [
            (old.value, new)
            for before, after in self._changes
            if before and after and max(len(before), len(after)) <= MAX_ALIGNED_VALUES
            for gap in _find_changed_ranges(before, after)
            for old, new in _pair_values(*gap)
            if old.value.text in lost and new.value.text not in moved_here and new.value.text != old.value.text
        ]


class ApplicationDiff:
    def __init__(self, files: Sequence[_DiffFile] = ()) -> None:
        self._files = files

    @classmethod
    def from_unified_diff(cls, diff: str) -> Self:
        """From a unified diff. Tests, lock files and files that put nothing on a page are left out."""
        try:
            files = [_DiffFile(patch) for patch in PatchSet(diff)]
        except UnidiffParseError as error:
            raise InputError(f"The application's diff cannot be read: {error}") from error
        return cls([file for file in files if is_application_file(file.path)])

    def find_renames(self, token: str) -> list[DiffRename]:
        """What an id, class, attribute value or text became. Failing that, what a longer text that held it became."""
        token = " ".join(token.split())
        exact, partial = [], []
        for file in self._files:
            for old, new in file.renames:
                site = SourceLocation(file.path, new.line)
                if renamed := _apply_rename(token, old.text, new.value.text):
                    exact.append(DiffRename(token, renamed, site))
                elif (
                    old.kind == "text"
                    and _contains_token(old.text, token)
                    and not _contains_token(new.value.text, token)
                ):
                    partial.append(DiffRename(old.text, new.value.text, site))
        return list(dict.fromkeys(exact or partial))

    def find_removal(self, token: str) -> SourceLocation | None:
        """Where the token stood before the diff, if the diff neither renames it nor adds it anywhere."""
        token = " ".join(token.split())
        if self.find_renames(token) or any(token in file.added_text_counts for file in self._files):
            return None
        sites = (
            SourceLocation(file.path, item.line)
            for file in self._files
            for item in file.removed_values
            if item.value.text == token
        )
        return next(sites, None)


def _find_changed_ranges(
    old: list[_LocatedValue], new: list[_LocatedValue]
) -> Iterator[tuple[list[_LocatedValue], list[_LocatedValue]]]:
    """What stands on each side between the values that did not change."""
    left = right = 0
    for same in LCSseq.editops([item.value for item in old], [item.value for item in new]).as_matching_blocks():
        yield old[left : same.a], new[right : same.b]
        left, right = same.a + same.size, same.b + same.size


def _pair_values(old: list[_LocatedValue], new: list[_LocatedValue]) -> Iterator[tuple[_LocatedValue, _LocatedValue]]:
    """In order where both sides have the same shape, and otherwise by likeness."""
    if [item.value[:2] for item in old] == [item.value[:2] for item in new]:
        same_shape = list(zip(old, new, strict=True))
        classes = [pair for pair in same_shape if pair[0].value.key_name == "class"]
        if all(before.value.kind != "tag" for before, _ in same_shape[1:]) and len(classes) < 2:
            yield from (pair for pair in same_shape if pair[0].value.kind != "tag")
            return
    if max(len(old), len(new)) > MAX_COMPARED_VALUES:
        return
    slots = Counter(item.value[:2] for item in old), Counter(item.value[:2] for item in new)
    one_element = all(item.value.kind != "tag" for item in (*old, *new))
    scored = []
    for i, before in enumerate(old):
        for j, after in enumerate(new):
            slot = before.value[:2]
            only_ones = one_element and slot == after.value[:2] and slots[0][slot] == slots[1][slot] == 1
            if before.value.kind == after.value.kind != "tag":
                likeness = fuzz.ratio(before.value.text.lower(), after.value.text.lower())
                if only_ones or likeness >= MIN_SIMILARITY:
                    scored.append((not only_ones, slot != after.value[:2], -likeness, i, j))
    taken_old, taken_new = set(), set()
    for *_, i, j in sorted(scored):
        if i not in taken_old and j not in taken_new:
            taken_old.add(i)
            taken_new.add(j)
            yield old[i], new[j]


def _apply_rename(token: str, old: str, new: str) -> str | None:
    """The token's new spelling if `old` is the token, or a template such as `row-${id}` that yields it."""
    if old == token:
        return new
    before, after = _PLACEHOLDER.split(old), _PLACEHOLDER.split(new)
    if len(before) != 2 or len(after) != 2 or before == after or len("".join(before).strip()) < 3:
        return None
    filled = re.fullmatch(f"{re.escape(before[0])}(.+){re.escape(before[1])}", token)
    return filled[1].join(after) if filled else None


def _contains_token(text: str, token: str) -> bool:
    return bool(token) and re.search(rf"(?<![\w-]){re.escape(token)}(?![\w-])", text, re.IGNORECASE) is not None
