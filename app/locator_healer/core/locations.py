"""Identifiers of tests and source positions. Every path is relative to the checkout's root and uses `/`."""

from dataclasses import dataclass, field
from typing import Literal

Framework = Literal["playwright", "cypress"]
Language = Literal["javascript", "python"]


@dataclass(frozen=True, slots=True, order=True)
class SourceLocation:
    """A position in stack trace convention: 1-based, with columns in UTF-16 units and 0 for unknown."""

    file: str
    line: int
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True, slots=True, order=True)
class TestId:
    """One test in one project. `titles` holds the suites' titles and then the test's own."""

    __test__ = False  # not a pytest class

    spec: str
    titles: tuple[str, ...]
    project: str = ""
    line: int = field(default=0, compare=False)

    @property
    def title(self) -> str:
        return self.titles[-1] if self.titles else self.spec

    def __str__(self) -> str:
        project = f"[{self.project}] " if self.project else ""
        return project + " › ".join((self.spec, *self.titles))


@dataclass(frozen=True, slots=True)
class RunSelection:
    """Tests to run, in every project: whole spec files, and single tests by the line that declares them."""

    specs: frozenset[str] = frozenset()
    tests: frozenset[SourceLocation] = frozenset()
    all_specs_except: frozenset[str] | None = None
    """If set, every spec that the runner has is selected too, except these files. Empty selects the whole suite."""

    def __or__(self, other: RunSelection) -> RunSelection:
        first, second = self.all_specs_except, other.all_specs_except
        if first is None or first is second:
            excluded = second
        elif second is None:
            excluded = first
        else:
            excluded = first & second
        return RunSelection(self.specs | other.specs, self.tests | other.tests, excluded)

    def __contains__(self, test: TestId) -> bool:
        is_implicit = self.all_specs_except is not None and test.spec not in self.all_specs_except
        return is_implicit or test.spec in self.specs or SourceLocation(test.spec, test.line) in self.tests


@dataclass(frozen=True, slots=True, order=True)
class TextEdit:
    """Replaces the bytes `old`, found at byte `start` of `file`, with `new`.

    `before` and `after` are the rest of the first and last line. They show the edit in context, and find it again
    in another revision of the file.
    """

    file: str
    start: int
    old: str
    new: str
    line: int
    before: str = ""
    after: str = ""

    @property
    def end(self) -> int:
        return self.start + len(self.old.encode())


def has_path_suffix(path: str, suffix: str) -> bool:
    """Compare whole path components: `a/cart.ts` ends with `cart.ts`, but not with `art.ts`."""
    return f"/{path}".endswith(f"/{suffix}")
