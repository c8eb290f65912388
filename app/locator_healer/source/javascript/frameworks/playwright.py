"""The conventions of Playwright Test."""

import re

from locator_healer.source.javascript.frameworks.conventions import FrameworkConventions
from locator_healer.source.javascript.frameworks.playwright_methods import ACTION_METHODS
from locator_healer.source.javascript.frameworks.protocol import FrameworkAnalysis
from locator_healer.source.javascript.interpreter import Interpreter
from locator_healer.source.javascript.usages.playwright import PlaywrightUsageFlow

_CONVENTIONS = FrameworkConventions(
    name="playwright",
    code_pattern=re.compile(rb"playwright|page\s*\.\s*(?:locator|getBy|goto|click|fill|waitFor|frameLocator|\$)"),
    action_methods=ACTION_METHODS,
)
PLAYWRIGHT = FrameworkAnalysis(_CONVENTIONS, Interpreter, PlaywrightUsageFlow)
