"""The abstract values that expressions evaluate to, with the source nodes that define them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from tree_sitter import Node

from locator_healer.core.locations import SourceLocation
from locator_healer.locators.model import Pattern
from locator_healer.source.javascript.literals import ByteSpan
from locator_healer.source.javascript.syntax import ParsedFile, get_name_node


class Expr(NamedTuple):
    """A syntax node with the known activations of its enclosing functions."""

    source: ParsedFile
    node: Node
    activations: tuple[Activation, ...] = ()

    def with_node(self, node: Node) -> Expr:
        return Expr(self.source, node, self.activations)

    def with_activation(self, activation: Activation) -> Expr:
        return Expr(self.source, self.node, (*self.activations, activation))

    def get_activation(self, function: Node) -> Activation | None:
        return next((activation for activation in reversed(self.activations) if activation.function == function), None)

    @property
    def location(self) -> SourceLocation:
        """The start of the node or, for a call, of its method name, as in a stack trace."""
        node = get_name_node(self.node) if self.node.type == "call_expression" else self.node
        return self.source.get_location(node.start_byte)

    @property
    def callers(self) -> tuple[Expr, ...]:
        """The calls that lead to this expression, innermost first."""
        call = next((activation.call for activation in reversed(self.activations) if activation.call), None)
        return (call, *call.callers) if call else ()

    @property
    def stack(self) -> tuple[SourceLocation, ...]:
        return tuple(frame.location for frame in (self, *self.callers))


@dataclass(frozen=True, slots=True, eq=False)
class Activation:
    """One call of `function`. `arguments` is None if they are unknown."""

    function: Node
    call: Expr | None = None
    arguments: tuple[Expr, ...] | None = None
    this: AbstractValue | None = None


@dataclass(frozen=True, slots=True)
class UnknownValue:
    """A value that the analysis cannot determine."""


@dataclass(frozen=True, slots=True)
class ExternalValue:
    """A value created by a package or the platform, and therefore not an object defined in the repository."""


@dataclass(frozen=True, slots=True)
class PlaywrightTestFunction:
    """Playwright's `test`. `fixtures` holds the objects passed to `extend`, oldest first."""

    fixtures: tuple[SourceDefinition, ...] = ()


class LiteralRange(NamedTuple):
    """A contiguous range of characters in a string or template literal."""

    source: ParsedFile
    literal: Node
    span: ByteSpan


@dataclass(frozen=True, slots=True)
class StringSegment:
    """A part of a string. `text` is None if known only at run time; editing needs a `literal_range`."""

    text: str | None
    literal_range: LiteralRange | None = None
    interpolation_nodes: tuple[Node, ...] = ()
    """The `${}` expressions and `+` operands that the segment passed through, outermost first."""
    is_varying: bool = False
    """Whether it comes from a parameter or a conditional, so that `text` may differ between calls."""
    is_template_text: bool = False
    """Whether it is a constant part of a string with a varying segment, even after that string is passed on."""


@dataclass(frozen=True, slots=True)
class StringValue:
    """A string. `expr` is the literal, template or concatenation that builds it."""

    segments: tuple[StringSegment, ...]
    expr: Expr
    is_varying: bool = False

    @property
    def text(self) -> str | None:
        texts = [segment.text for segment in self.segments if segment.text is not None]
        return "".join(texts) if len(texts) == len(self.segments) else None


@dataclass(frozen=True, slots=True)
class ConstantValue:
    value: int | bool | Pattern | None
    expr: Expr
    is_varying: bool = False


@dataclass(frozen=True, slots=True)
class SourceDefinition:
    """An object, array, enum, namespace, function, class or module, according to the node type of `expr`."""

    expr: Expr
    this: AbstractValue | None = None
    is_varying: bool = False


@dataclass(frozen=True, slots=True)
class ClassInstance:
    class_expr: Expr
    new_expr: Expr | None = None


@dataclass(frozen=True, slots=True)
class MochaContext:
    """Mocha's `this`, on which Cypress stores aliases."""

    source: ParsedFile


@dataclass(frozen=True, slots=True)
class LocatorChain:
    """A locator, as the calls that add its steps. `cy` is the empty chain."""

    calls: tuple[Expr, ...] = ()
    scope_call_count: int = 0
    """The number of leading `calls` that come from an enclosing Cypress `within`."""


type AbstractValue = (
    UnknownValue
    | ExternalValue
    | PlaywrightTestFunction
    | StringValue
    | ConstantValue
    | SourceDefinition
    | ClassInstance
    | MochaContext
    | LocatorChain
)

type AbstractValues = tuple[AbstractValue, ...]

UNKNOWN = UnknownValue()
EXTERNAL = ExternalValue()


def mark_varying(value: AbstractValue) -> AbstractValue:
    if isinstance(value, StringValue | ConstantValue | SourceDefinition):
        return replace(value, is_varying=True)
    return value


def is_nullish(value: AbstractValue) -> bool:
    return isinstance(value, ConstantValue) and value.value is None


def is_varying_value(value: AbstractValue) -> bool:
    if isinstance(value, StringValue):
        return value.is_varying or any(segment.is_varying for segment in value.segments)
    if isinstance(value, ConstantValue | SourceDefinition):
        return value.is_varying
    return not isinstance(value, LocatorChain)


def mark_template_text(segments: tuple[StringSegment, ...]) -> tuple[StringSegment, ...]:
    """Set `is_template_text` on the constant `segments` of a template or concatenation if any other varies."""
    if not any(segment.is_varying for segment in segments):
        return segments
    return tuple(segment if segment.is_varying else replace(segment, is_template_text=True) for segment in segments)


def get_string_segments(value: AbstractValue, interpolation_nodes: tuple[Node, ...]) -> tuple[StringSegment, ...]:
    if isinstance(value, StringValue):
        return tuple(
            replace(
                segment,
                interpolation_nodes=interpolation_nodes + segment.interpolation_nodes,
                is_varying=segment.is_varying or value.is_varying,
            )
            for segment in value.segments
        )
    if isinstance(value, ConstantValue) and type(value.value) is int:
        return (StringSegment(str(value.value), interpolation_nodes=interpolation_nodes, is_varying=value.is_varying),)
    return (StringSegment(None, interpolation_nodes=interpolation_nodes, is_varying=True),)
