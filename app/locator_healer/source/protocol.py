"""The interface that each programming language implements, and the results of its static analysis."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from locator_healer.core.locations import RunSelection, SourceLocation, TextEdit
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.locators.model import ChainLink, Dialect, Locator
from locator_healer.source.files import SourceFiles

PLACEHOLDER = "value"
"""Replaces the text in a locator that is known only at run time."""


@dataclass(frozen=True)
class LocatorOccurrence:
    """A complete locator in the source. `location` is that of its last call."""

    location: SourceLocation
    locator: Locator
    links: tuple[ChainLink, ...]
    code: str
    is_exact: bool
    """False if `locator` contains `PLACEHOLDER` for a part that is known only at run time."""
    find_usage_kind: Callable[[], UsageKind] = field(repr=False, compare=False)

    @cached_property
    def usage_kind(self) -> UsageKind:
        """The strictest kind among all its usages, computed on first access."""
        return self.find_usage_kind()


@dataclass(frozen=True, slots=True)
class UsageSummary:
    """The usages of the code that a set of text edits changes."""

    assertions: tuple[SourceLocation, ...]
    """Includes waits that no action follows, and usages for which an assertion cannot be ruled out."""
    absence_checks: tuple[SourceLocation, ...]
    selection: RunSelection
    """Every test that may run the code."""
    call_sites: frozenset[SourceLocation] = frozenset()
    """The locator calls that the code flows into."""


@dataclass(frozen=True, slots=True)
class NameHints:
    definition_names: tuple[str, ...] = ()
    """The names of the constants, variables, properties and methods that define the locator, closest first."""
    test_texts: tuple[str, ...] = ()
    """The test title, and the strings that the following statements pass to locators and matchers."""


@dataclass(frozen=True, slots=True)
class DeclaredTest:
    location: SourceLocation
    titles: tuple[str, ...]
    """The suite titles, then the test title. A title known only at run time is given as its source text."""


@dataclass(frozen=True, slots=True)
class LocatorRewrite:
    text_edits: tuple[TextEdit, ...]
    location: SourceLocation
    """Where the changed text is defined."""
    old_code: str
    preserves_variables: bool
    is_token_only: bool
    """True for a template, constant, shared scope or helper argument, of which only one token should change."""
    argument_values: tuple[str, ...] = ()
    """The values in this call's locator that other calls of the edited definition may replace."""
    text_changes: tuple[tuple[str, str], ...] = ()
    """The old and the new text of each edited string literal."""


@dataclass(frozen=True, slots=True)
class UneditableLocator:
    message: str
    location: SourceLocation | None


class Codebase(Protocol):
    """The static analyzer of one test suite. It reads and parses files on demand, and is thread-safe."""

    def rewrite_locator(self, links: Sequence[ChainLink], new: Locator) -> LocatorRewrite | UneditableLocator:
        """Return the smallest edit of the locator's definition after which `links` produce `new`."""

    def find_usages(self, text_edits: Iterable[TextEdit], observed_specs: Iterable[str] = ()) -> UsageSummary:
        """Return the usages of the code that `text_edits` change.

        `observed_specs` used that code in a run: if the analysis misses one, the whole suite is selected.
        """

    def is_inside_locator(self, text_edit: TextEdit) -> bool:
        """Return whether the code that `text_edit` replaces flows into a locator."""

    def get_usage_kind(self, stack: Sequence[SourceLocation]) -> UsageKind:
        """Return how the step at `stack` uses its locator, or READ if the source does not show it."""

    def get_name_hints(self, links: Sequence[ChainLink], stack: Sequence[SourceLocation]) -> NameHints:
        """Return the names that the source gives to `links`, and the texts of the test at `stack`."""

    def list_occurrences(self, file: str) -> list[LocatorOccurrence]:
        """Return the locators in `file`, in source order."""

    def list_test_files(self) -> list[str]:
        """Return the files that use the framework, or import one that does."""

    def select_dependent_specs(self, files: Iterable[str]) -> RunSelection:
        """Select the specs among `files`, and those that may load one of `files`."""

    def find_occurrences(self, locator: Locator) -> list[LocatorOccurrence]:
        """Return every occurrence of `locator` in the suite, including those built from constants and helpers."""

    def list_tests(self, spec: str) -> list[DeclaredTest]:
        """Return the tests that the file `spec` declares."""

    def find_links(self, stack: Sequence[SourceLocation], locator: Locator) -> tuple[ChainLink, ...] | None:
        """Return the calls that built `locator` for the step at `stack`, or None if unknown or ambiguous."""


class LanguageSupport(Protocol):
    """Everything that depends on the language of the test code. Implementations are listed in `registry`."""

    @property
    def suffixes(self) -> tuple[str, ...]:
        """The suffixes of the files that it can parse and edit."""

    def create_codebase(self, files: SourceFiles, dialect: Dialect) -> Codebase: ...

    def format_locator(self, locator: Locator, dialect: Dialect) -> str:
        """Return `locator` as a chain of calls without a receiver."""

    def count_syntax_errors(self, path: str, content: bytes) -> int:
        """Count the syntax errors in `content`. Syntax newer than the parser may count, so only compare counts."""

    def is_locator_edit(self, path: str, before: bytes, after: bytes) -> bool:
        """Return whether the contents `before` and `after` of `path` differ only in locators."""
