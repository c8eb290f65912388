"""The `Locator` value: a chain of steps whose meaning is independent of the framework and the syntax.

A step parsed from one of Playwright's public engines (`text=Save`, `role=button`, `id=save`, `xpath=//a`) keeps that
text in `original_syntax`, and is executed and printed in that form. `original_syntax` does not affect equality.
"""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, slots=True)
class Text:
    value: str
    exact: bool = False


@dataclass(frozen=True, slots=True)
class Pattern:
    """A JavaScript regular expression."""

    source: str
    flags: str = ""


type TextMatcher = Text | Pattern
type QueryKind = Literal["test-id", "text", "label", "placeholder", "alt", "title", "display-value"]


@dataclass(frozen=True, slots=True)
class Css:
    """A CSS selector, with Playwright's or jQuery's pseudo-classes."""

    selector: str
    original_syntax: str = field(default="", compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class XPath:
    expression: str
    original_syntax: str = field(default="", compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Role:
    role: str
    name: TextMatcher | None = None
    states: tuple[tuple[str, str | int | bool | TextMatcher], ...] = ()
    """Options such as `level` or `checked`, by their names in JavaScript and sorted by them."""
    original_syntax: str = field(default="", compare=False, repr=False)
    all_matches: bool = field(default=False, compare=False, repr=False)
    """True for Testing Library's `findAllBy*` queries."""


@dataclass(frozen=True, slots=True)
class GetBy:
    """A query such as `getByText` or `findByLabelText`."""

    by: QueryKind
    match: TextMatcher
    original_syntax: str = field(default="", compare=False, repr=False)
    all_matches: bool = field(default=False, compare=False, repr=False)
    """True for Testing Library's `findAllBy*` queries."""
    attribute: str = field(default="", compare=False, repr=False)
    """The test-id attribute, if the runner's selector includes it."""


@dataclass(frozen=True, slots=True)
class Contains:
    """Cypress's `contains`, which yields the first match only and prefers links, buttons and labels."""

    match: TextMatcher
    selector: str = ""
    match_case: bool = True


@dataclass(frozen=True, slots=True)
class Filter:
    """A `filter` call. The parsers create one step per option, as Playwright does."""

    has_text: TextMatcher | None = None
    has_not_text: TextMatcher | None = None
    has: Locator | None = None
    has_not: Locator | None = None
    visible: bool | None = None


@dataclass(frozen=True, slots=True)
class Nth:
    index: int
    """Zero-based; -1 is the last match."""


@dataclass(frozen=True, slots=True)
class EnterFrame:
    """Moves from an iframe element to its document."""


@dataclass(frozen=True, slots=True)
class Combine:
    operator: Literal["and", "or"]
    other: Locator


@dataclass(frozen=True, slots=True)
class Traverse:
    """A Cypress traversal such as `parent`, `children`, `closest`, `filter`, `not` or `shadow`."""

    name: str
    selector: str = ""


@dataclass(frozen=True, slots=True)
class Engine:
    """A step that is preserved but not interpreted, such as a custom selector engine or a Cypress alias."""

    name: str
    body: str


type LocatorStep = Css | XPath | Role | GetBy | Contains | Filter | Nth | EnterFrame | Combine | Traverse | Engine
type LocatorSteps = tuple[LocatorStep, ...]


@dataclass(frozen=True, slots=True)
class Locator:
    steps: tuple[LocatorStep, ...] = ()

    @property
    def frame(self) -> Locator:
        """The prefix that enters the innermost frame; empty if the locator enters no frame."""
        frame_indexes = [index for index, step in enumerate(self.steps) if isinstance(step, EnterFrame)]
        return Locator(self.steps[: frame_indexes[-1] + 1] if frame_indexes else ())
