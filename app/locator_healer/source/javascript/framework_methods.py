"""Method names across all frameworks, for code that does not know which framework a file uses."""

from locator_healer.locators.frameworks import ALL_LOCATOR_METHODS
from locator_healer.source.javascript.frameworks.cypress_methods import CYPRESS_ACTION_COMMANDS, CYPRESS_COMMANDS
from locator_healer.source.javascript.frameworks.playwright_methods import (
    ACTION_METHODS,
    ELEMENT_HANDLE_METHODS,
    READ_METHODS,
    WAIT_METHODS,
)

ALL_ACTION_METHODS = ACTION_METHODS | CYPRESS_ACTION_COMMANDS
FRAMEWORK_METHODS = ALL_LOCATOR_METHODS.union(
    ALL_ACTION_METHODS, CYPRESS_COMMANDS, READ_METHODS, WAIT_METHODS, ELEMENT_HANDLE_METHODS
)
