"""The structure shared by CSS and XPath: a path of elements, each with conditions and their source spans."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

MAX_SELECTOR_LENGTH = 10_000
"""A longer selector is still executed and printed, but not parsed."""
MAX_NESTING = 20
"""Inner locators below this depth are preserved but not parsed."""

type ConditionKind = Literal["tag", "id", "class", "attribute", "text", "position", "has", "other"]
type Relation = Literal["descendant", "child", "next", "later", "previous", "earlier", "parent", "ancestor", "or"]
"""The relation of an element to the previous one in the path. `or` starts an alternative path."""


class SelectorSpan(NamedTuple):
    start: int
    end: int

    def extract_text(self, text: str) -> str:
        return text[self.start : self.end]

    def replace_text(self, text: str, replacement: str) -> str:
        return text[: self.start] + replacement + text[self.end :]


@dataclass(frozen=True, slots=True)
class SelectorCondition:
    kind: ConditionKind
    span: SelectorSpan
    """Deleting this span removes the condition from the selector."""
    value: str = ""
    """Unquoted and unescaped. For a position: the zero-based index (negative from the end), or empty."""
    value_span: SelectorSpan = SelectorSpan(0, 0)  # noqa: RUF009
    """Includes the quotes, if any."""
    name: str = ""
    """The name of the attribute or the pseudo-class."""
    name_span: SelectorSpan = SelectorSpan(0, 0)  # noqa: RUF009
    operator: str = ""
    """A CSS attribute operator (also for texts), `matches` for a pattern, or empty for a presence test."""
    ignore_case: bool = False
    case_flag: str = ""
    """The `i` or `s` at the end of a CSS attribute selector, in lower case."""


@dataclass(frozen=True, slots=True)
class CompoundSelector:
    """The conditions on one element."""

    relation: Relation
    conditions: tuple[SelectorCondition, ...]
    span: SelectorSpan
