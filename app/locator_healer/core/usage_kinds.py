"""How a test uses a locator, as read from its source, a run or a log."""

from enum import StrEnum


class UsageKind(StrEnum):
    """Ordered from the usage that restricts an edit most to the one that restricts it least."""

    ASSERTION = "assertion"
    ABSENCE = "absence"
    WAIT = "wait"
    """A wait that no action on the element follows. One that an action follows is an ACTION."""
    ACTION = "action"
    OPTIONAL = "optional"
    """In a condition, or where its failure is caught: a failed lookup may be intended. Only the source shows it."""
    READ = "read"
    """A read whose result reaches no assertion."""
