"""The state that the data flow analysis tracks for a value."""

from enum import Enum, auto
from typing import NamedTuple

from tree_sitter import Node

from locator_healer.source.javascript.evaluator import ExpressionEvaluator
from locator_healer.source.javascript.scopes import ANY_KEY
from locator_healer.source.javascript.syntax import contains_node
from locator_healer.source.javascript.values import ConstantValue, Expr, StringValue

RETURN_VALUE_KEY = "()"
"""The key in `TrackedValue.path` for the return value of a function."""


class TrackedValueKind(Enum):
    TEXT = auto()
    """Part of a selector, or another argument of a locator call."""
    LOCATOR = auto()
    SUBJECT = auto()
    """A Cypress chain after a command, so that discarding it is not an existence check."""
    READ_RESULT = auto()
    """A value that was read from the element."""
    PRESENCE = auto()
    """A boolean or count that is truthy if the element exists."""
    ABSENCE = auto()
    """The negation of PRESENCE."""
    EXECUTION = auto()
    """Not a value: tracks that the code is executed."""


class TrackedValue(NamedTuple):
    """`expr` holds the value, inside the properties and results that `path` names, outermost first."""

    expr: Expr
    kind: TrackedValueKind
    path: tuple[str, ...] = ()
    is_certain: bool = True
    """False once the value has been matched by a property or variable name alone."""

    @property
    def identity(self) -> object:
        return self.expr.node, *self[1:], *(call.node for call in self.expr.callers)

    def with_expr(self, expr: Expr) -> TrackedValue:
        return self._replace(expr=expr)

    def with_node(self, node: Node, kind: TrackedValueKind | None = None) -> TrackedValue:
        return TrackedValue(self.expr.with_node(node), kind or self.kind, self.path, self.is_certain)

    def move_to_node(self, node: Node) -> TrackedValue:
        """Move to `node` in the same file, keeping only the activations of functions that contain it."""
        activations = tuple(
            activation for activation in self.expr.activations if contains_node(activation.function, node)
        )
        return self.with_expr(Expr(self.expr.source, node, activations))

    def push_keys(self, *keys: str) -> TrackedValue:
        return self._replace(path=(*keys, *self.path))

    def pop_key(self) -> TrackedValue:
        return self._replace(path=self.path[1:])

    def clear_path(self) -> TrackedValue:
        return self._replace(path=())

    def select_property(self, key: str) -> TrackedValue | None:
        """Return the value after reading the property `key`, or None. Any property of the value itself is the value."""
        is_match = not self.path or (
            self.path[0] != RETURN_VALUE_KEY and (ANY_KEY in (key, self.path[0]) or key == self.path[0])
        )
        return self.pop_key() if is_match else None


def evaluate_keys(evaluator: ExpressionEvaluator, index: Expr) -> list[str]:
    """Return the property keys that `[index]` may evaluate to."""
    keys = []
    for value in evaluator.evaluate_expression(index):
        match value:
            case StringValue(text=key) | ConstantValue(value=key) if key is not None:
                keys.append(str(key))
            case _:
                return [ANY_KEY]
    return keys
