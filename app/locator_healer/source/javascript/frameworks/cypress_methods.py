"""The commands of Cypress, classified by what they do with their subject."""

from locator_healer.core.action_names import CYPRESS_BUILT_IN_ACTIONS
from locator_healer.locators.frameworks.cypress import CypressLocatorApi

CYPRESS_ACTION_COMMANDS = CYPRESS_BUILT_IN_ACTIONS.union({
    # Popular plugins.
    "attachFile", "drag", "realClick", "realHover", "realMouseDown", "realMouseMove", "realMouseUp",
    "realMouseWheel", "realSwipe", "realTouch", "realPress", "realType",
})  # fmt: skip
CYPRESS_SUBJECT_PRESERVING_COMMANDS = CYPRESS_ACTION_COMMANDS.union(
    {"and", "as", "debug", "each", "pause", "should", "wait", "within"}
)
CYPRESS_PARENT_COMMANDS = frozenset({
    "clearAllCookies", "clearCookie", "clearCookies", "clearLocalStorage", "clock", "document", "end", "exec",
    "fixture", "focused", "get", "getCookie", "getCookies", "go", "hash", "intercept", "location", "log", "origin",
    "readFile", "reload", "request", "root", "session", "setCookie", "task", "tick", "title", "url", "viewport",
    "visit", "window", "wrap", "writeFile",
})  # fmt: skip
CYPRESS_COMMANDS = CYPRESS_SUBJECT_PRESERVING_COMMANDS.union(
    CYPRESS_PARENT_COMMANDS, CypressLocatorApi.locator_methods, {"invoke", "its", "screenshot", "then"}
)
