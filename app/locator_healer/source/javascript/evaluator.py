"""Abstract interpretation: computes the possible values of an expression without running any code."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import partial

from locator_healer.locators.frameworks import LOCATOR_APIS
from locator_healer.source.javascript.frameworks.conventions import FrameworkConventions
from locator_healer.source.javascript.modules import ModuleLoader
from locator_healer.source.javascript.syntax import get_field, unwrap_expression
from locator_healer.source.javascript.values import (
    UNKNOWN,
    AbstractValue,
    AbstractValues,
    Activation,
    ConstantValue,
    Expr,
    StringValue,
    mark_varying,
)

MAX_DEPTH = 60
MAX_ALTERNATIVES = 64


class ExpressionEvaluator(ABC):
    """The memoized entry points through which the evaluation rules recurse. `Interpreter` supplies the rules."""

    def __init__(self, modules: ModuleLoader, conventions: FrameworkConventions) -> None:
        self.modules = modules
        self.conventions = conventions
        self.framework = conventions.name
        self.api = LOCATOR_APIS[conventions.name]
        self._cache: dict[object, AbstractValues] = {}
        self._depth = 0

    def evaluate_expression(self, expr: Expr) -> AbstractValues:
        """Return the possible values of `expr`: at least one, and several if the code branches."""
        return self.memoize_values(expr, lambda: self._evaluate_node(expr.with_node(unwrap_expression(expr.node))))

    def memoize_values(self, key: object, compute: Callable[[], Iterable[AbstractValue]]) -> AbstractValues:
        """Return the result of `compute`, cached under `key`. A cycle or `MAX_DEPTH` gives UNKNOWN."""
        if (cached_values := self._cache.get(key)) is not None:
            return cached_values
        if self._depth >= MAX_DEPTH:
            return (UNKNOWN,)
        self._cache[key] = (UNKNOWN,)
        self._depth += 1
        try:
            values = tuple(dict.fromkeys(compute())) or (UNKNOWN,)
        finally:
            self._depth -= 1
        if len(values) > MAX_ALTERNATIVES:
            values = (*values[:MAX_ALTERNATIVES], UNKNOWN)
        if len(values) > 1:
            values = tuple(map(mark_varying, values))
        self._cache[key] = values
        return values

    def evaluate_member(self, owners: Iterable[AbstractValue], key: str) -> list[AbstractValue]:
        return [
            value
            for owner in owners
            for value in self.memoize_values((owner, key), partial(self._resolve_member, owner, key))
        ]

    def evaluate_string(self, expr: Expr) -> str | None:
        """Return the text of `expr` if it is always the same string or integer, else None."""
        match self.evaluate_expression(expr):
            case (StringValue() as string,):
                return string.text
            case (ConstantValue(value=int(number)),):
                return str(number)
        return None

    def evaluate_field(self, expr: Expr, name: str) -> AbstractValues:
        inner = get_field(expr.node, name)
        return self.evaluate_expression(expr.with_node(inner)) if inner else (UNKNOWN,)

    def get_custom_commands(self, name: str) -> list[tuple[Expr, bool]]:
        """Return each function registered as the custom command `name`, and whether it takes a subject."""
        return []

    def resolve_custom_commands(self, call: Expr) -> list[tuple[Expr, Activation]]:
        """Return the repository functions that the framework runs for `call`, with their activations."""
        return []

    def evaluate_command(self, call: Expr, receivers: AbstractValues) -> list[AbstractValue]:
        """Return the subjects that `call` yields if it is a built-in command of the framework."""
        return []

    @abstractmethod
    def _evaluate_node(self, expr: Expr) -> Iterable[AbstractValue]: ...

    @abstractmethod
    def _resolve_member(self, owner: AbstractValue, key: str) -> Iterable[AbstractValue]: ...
