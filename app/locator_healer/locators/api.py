"""The interface through which all other code asks what a framework's locators can express, and how."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from locator_healer.locators.calls import CallArgument, LocatorCall
from locator_healer.locators.steps import EnterFrame, GetBy, Locator, LocatorStep, LocatorSteps, Nth, Text, TextMatcher
from locator_healer.locators.syntax.quoting import format_css_attribute


@dataclass(frozen=True)
class LocatorApi(ABC):
    """One framework's locator calls, selector syntax and capabilities, for one project's options."""

    test_id_attribute: str = "data-testid"
    testing_library: bool = False

    root_locator_methods: ClassVar[frozenset[str]]
    """The locator methods that can start a chain on `page` or `cy`."""
    locator_methods: ClassVar[frozenset[str]]
    """All methods that return a locator."""
    selector_methods: ClassVar[frozenset[str]]
    """Methods of a page or frame whose first argument is a selector. On a locator, most of them take something else."""
    chain_reset_methods: ClassVar[frozenset[str]]
    """The locator methods that discard the preceding chain."""

    has_text_pseudo_class: ClassVar[str]
    """The CSS pseudo-class for a substring of an element's text, including that of its descendants."""
    own_text_pseudo_class: ClassVar[str]
    """The CSS pseudo-class that comes closest to testing a substring of the element's own text."""
    exact_text_pseudo_class: ClassVar[str | None]
    has_text_ignores_case: ClassVar[bool]

    queries_match_substrings: ClassVar[bool]
    """Whether a string in a role or label query matches a substring. If not, a substring needs a pattern."""
    supports_contains: ClassVar[bool]
    """Whether elements are selected by text with `Contains` steps instead of `GetBy` steps."""
    supports_xpath: ClassVar[bool]
    """Whether XPath works without a plugin."""
    has_implicit_scopes: ClassVar[bool]
    """Whether an enclosing block, such as `within`, can scope a locator without appearing in its steps."""

    visible_filter_step: ClassVar[LocatorStep]
    parent_step: ClassVar[LocatorStep]
    next_sibling_step: ClassVar[LocatorStep | None]
    """None if the next sibling is selected with the CSS combinator `+` instead."""
    shadow_root_step: ClassVar[LocatorStep | None]
    """The step from a shadow host to its shadow root. None if queries pierce open shadow roots by default."""

    @property
    @abstractmethod
    def supports_role_queries(self) -> bool:
        """Whether `Role` and `GetBy` steps can be expressed."""

    @abstractmethod
    def parse_call(self, method: str, arguments: Sequence[CallArgument]) -> LocatorSteps | None:
        """Return the steps that the call adds, or None if `method` with `arguments` is not a locator call."""

    @abstractmethod
    def build_calls(self, locator: Locator, *, chained: bool = False) -> tuple[LocatorCall, ...]:
        """Return the calls that create `locator`, or raise `NotExpressibleError` if there are none.

        With `chained`, the calls continue another locator instead of starting on `page` or `cy`.
        """

    @abstractmethod
    def format_selector(self, locator: Locator) -> str:
        """Return the Playwright selector with which the healer's own browser evaluates `locator`."""

    @abstractmethod
    def format_plain_selector(self, locator: Locator) -> str | None:
        """Return one selector string in public syntax that is equivalent to `locator`, or None if none is readable."""

    @abstractmethod
    def add_text_filter(self, steps: LocatorSteps, matcher: TextMatcher) -> LocatorSteps | None:
        """Return `steps` restricted to elements that contain `matcher`, or None if the last step cannot be filtered."""

    @abstractmethod
    def build_label_query(self, text: str, tag_selector: str) -> LocatorStep:
        """Return the idiomatic query for the element that matches `tag_selector` and displays `text`."""

    def build_locator(self, calls: Iterable[LocatorCall]) -> Locator | None:
        """Return the locator that `calls` evaluate to, or None if one of them is not a locator call."""
        steps: list[LocatorStep] = []
        for call in calls:
            new_steps = self.parse_call(call.method, call.arguments)
            if new_steps is None:
                return None
            if call.method in self.chain_reset_methods:
                steps.clear()
            # On a frame locator, `first`, `last` and `nth` select among the iframes.
            selects_iframe = steps[-1:] == [EnterFrame()] and len(new_steps) == 1 and isinstance(new_steps[0], Nth)
            insert_index = len(steps) - 1 if selects_iframe else len(steps)
            steps[insert_index:insert_index] = new_steps
        return Locator(tuple(steps))

    def _format_attribute_query(self, step: LocatorStep) -> str | None:
        """Return `step` as a CSS attribute selector, or None if it is not an exact query on one attribute."""
        match step:
            case GetBy(by="test-id", match=Text(value=value, exact=True)) if "," not in self.test_id_attribute:
                return format_css_attribute(self.test_id_attribute, value)
            case GetBy(by="placeholder" | "alt" | "title", match=Text(value=value, exact=True)):
                return format_css_attribute(step.by, value)
        return None
