"""The values that other packages use: `Locator` and its steps, the `Dialect` of a project, and `ChainLink`.

The steps are defined in `steps`, below the framework implementations that `Dialect` depends on.
"""

from dataclasses import dataclass

from locator_healer.core.locations import Framework, Language, SourceLocation
from locator_healer.locators.api import LocatorApi
from locator_healer.locators.frameworks import get_locator_api
from locator_healer.locators.steps import (
    Combine,
    Contains,
    Css,
    Engine,
    EnterFrame,
    Filter,
    GetBy,
    Locator,
    LocatorStep,
    LocatorSteps,
    Nth,
    Pattern,
    QueryKind,
    Role,
    Text,
    TextMatcher,
    Traverse,
    XPath,
)

__all__ = [
    "ChainLink", "Combine", "Contains", "Css", "Dialect", "Engine", "EnterFrame", "Filter", "GetBy", "Locator",
    "LocatorStep", "LocatorSteps", "Nth", "Pattern", "QueryKind", "Role", "Text", "TextMatcher", "Traverse", "XPath",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class ChainLink:
    """One call that added steps to a locator at run time. The links' steps, in order, are the locator's."""

    method: str
    """The name in the source, such as `getByRole`, `first`, `contains`, or `click` in `page.click(selector)`."""
    steps: tuple[LocatorStep, ...]
    stack: tuple[SourceLocation, ...]
    """The stack frames in the user's code, innermost first."""


@dataclass(frozen=True, slots=True)
class Dialect:
    """The locator features that the project under test supports."""

    framework: Framework = "playwright"
    test_id_attribute: str = "data-testid"
    testing_library: bool = False
    language: Language = "javascript"

    @property
    def api(self) -> LocatorApi:
        return get_locator_api(self.framework, self.test_id_attribute, self.testing_library)
