"""The names of the built-in actions, which both the log parsers and the source analysis recognize."""

CYPRESS_BUILT_IN_ACTIONS = frozenset({
    "blur", "check", "clear", "click", "dblclick", "focus", "rightclick", "scrollIntoView", "scrollTo", "select",
    "selectFile", "submit", "trigger", "type", "uncheck",
})  # fmt: skip
