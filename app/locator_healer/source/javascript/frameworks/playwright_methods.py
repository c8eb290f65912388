"""The methods of Playwright, classified by what they do with a locator."""

ACTION_METHODS = frozenset({
    "blur", "check", "clear", "click", "dblclick", "dispatchEvent", "dragAndDrop", "dragTo", "drop", "fill",
    "focus", "highlight", "hover", "press", "pressSequentially", "scrollIntoViewIfNeeded", "selectOption",
    "selectText", "setChecked", "setInputFiles", "tap", "type", "uncheck",
})  # fmt: skip
VALUE_ARGUMENT_METHODS = frozenset({
    "dispatchEvent", "fill", "getAttribute", "press", "selectOption", "setChecked", "setInputFiles", "type",
})  # fmt: skip
"""On a page these take a selector and then a value; on a locator, the value alone."""
WAIT_METHODS = frozenset({"waitFor", "waitForSelector", "waitForElementState"})
ELEMENT_HANDLE_METHODS = frozenset(
    {"$", "$$", "all", "elementHandle", "elementHandles", "owner", "asElement", "normalize"}
)
"""Playwright methods whose result refers to the same elements or their descendants."""
READ_METHODS = frozenset({
    "$eval", "$$eval", "allInnerTexts", "allTextContents", "ariaSnapshot", "boundingBox", "count", "evaluate",
    "evaluateAll", "evaluateHandle", "getAttribute", "innerHTML", "innerText", "inputValue", "isChecked",
    "isDisabled", "isEditable", "isEnabled", "isHidden", "isVisible", "length", "screenshot", "textContent",
})  # fmt: skip
PRESENCE_READ_METHODS = frozenset({"count", "isHidden", "isVisible", "length"})
"""Methods that report whether the element exists, and do not fail if it does not."""
