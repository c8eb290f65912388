"""The facts about a test framework that the analysis consults instead of its name."""

import re
from dataclasses import dataclass

from locator_healer.core.locations import Framework


@dataclass(frozen=True, slots=True, kw_only=True)
class FrameworkConventions:
    name: Framework
    code_pattern: re.Pattern[bytes]
    """Matches a script that uses the framework. It only selects files to parse, so it may match in a comment."""
    action_methods: frozenset[str]
    assertion_aliases: frozenset[str] = frozenset()
    """Methods that are assertions only in this framework."""
    has_command_queue: bool = False
    """Whether calls enqueue commands on one global object, instead of returning locators from any page or locator.

    If so, every chain starts at that object, and a function without `return` yields its last command's subject.
    """
    has_fixture_files: bool = False
    """Whether tests load JSON files from a fixture directory by name."""
    support_directory: str | None = None
    """The directory of the scripts that the framework loads before every spec."""
    runs_feature_files: bool = False
    """Whether Cucumber's `.feature` files are specs."""
