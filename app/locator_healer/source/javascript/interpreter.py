"""The evaluation rule for each type of syntax node."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, product

from tree_sitter import Node

from locator_healer.locators.model import Pattern
from locator_healer.source.javascript import bindings, invocations, members
from locator_healer.source.javascript.evaluator import MAX_ALTERNATIVES, ExpressionEvaluator
from locator_healer.source.javascript.literals import ByteSpan, decode_literal, split_literal
from locator_healer.source.javascript.scopes import ANY_KEY
from locator_healer.source.javascript.syntax import CLASS_TYPES, FUNCTION_TYPES, STRING_TYPES, get_field, get_node_text
from locator_healer.source.javascript.values import (
    EXTERNAL,
    UNKNOWN,
    AbstractValue,
    ConstantValue,
    Expr,
    LiteralRange,
    SourceDefinition,
    StringSegment,
    StringValue,
    get_string_segments,
    is_varying_value,
    mark_template_text,
    mark_varying,
)

_DEFINITION_TYPES = FUNCTION_TYPES | CLASS_TYPES | {"object", "array", "enum_declaration", "internal_module"}
_KEYWORD_VALUES = {"true": True, "false": False, "null": None, "undefined": None}
_IDENTIFIER_TYPES = frozenset({"identifier", "shorthand_property_identifier", "type_identifier"})


class Interpreter(ExpressionEvaluator):
    def _resolve_member(self, owner: AbstractValue, key: str) -> Iterable[AbstractValue]:
        return members.resolve_member(self, owner, key)

    def _evaluate_node(self, expr: Expr) -> Iterable[AbstractValue]:
        node = expr.node
        node_type = node.type
        if node_type in STRING_TYPES:
            return self._concatenate_parts(expr, split_literal(node))
        if node_type in _IDENTIFIER_TYPES:
            return bindings.resolve_identifier(self, expr)
        if node_type in _DEFINITION_TYPES:
            return [SourceDefinition(expr)]
        match node_type:
            case "call_expression":
                return invocations.evaluate_call(self, expr)
            case "new_expression":
                return invocations.evaluate_new_expression(self, expr)
            case "object_pattern":
                return bindings.evaluate_declaration(self, expr)
            case "this" | "super":
                return members.resolve_this(self, expr)
            case "member_expression" | "subscript_expression":
                return self._evaluate_access(expr)
            case "binary_expression" | "ternary_expression":
                return self._evaluate_operator(expr)
        return [_evaluate_constant(expr)]

    def _evaluate_access(self, expr: Expr) -> Iterable[AbstractValue]:
        owners, index = self.evaluate_field(expr, "object"), get_field(expr.node, "index")
        if index is None:
            return self.evaluate_member(owners, get_node_text(get_field(expr.node, "property")))
        values = self.evaluate_member(owners, self.evaluate_string(expr.with_node(index)) or ANY_KEY)
        is_varying_index = any(map(is_varying_value, self.evaluate_expression(expr.with_node(index))))
        return map(mark_varying, values) if is_varying_index else values

    def _evaluate_operator(self, expr: Expr) -> Iterable[AbstractValue]:
        operator = get_node_text(get_field(expr.node, "operator"))
        if operator == "+":
            return self._concatenate_parts(expr, [*_iter_operands(expr.node)][::-1])
        if operator in ("", "??", "||", "&&"):
            sides = ("left", "right") if operator else ("consequence", "alternative")
            return [value for side in sides for value in self.evaluate_field(expr, side)]
        return [EXTERNAL]

    def _concatenate_parts(self, expr: Expr, parts: Sequence[ByteSpan | Node]) -> Iterator[StringValue]:
        alternatives: list[list[tuple[StringSegment, ...]]] = []
        for part in parts:
            if isinstance(part, tuple):
                text = decode_literal(expr.source, expr.node, part)
                alternatives.append([(StringSegment(text, LiteralRange(expr.source, expr.node, part)),)])
            else:
                interpolation_nodes = () if part.type in STRING_TYPES else (part,)
                values = self.evaluate_expression(expr.with_node(part))
                alternatives.append([get_string_segments(value, interpolation_nodes) for value in values])
        for combination in islice(product(*alternatives), MAX_ALTERNATIVES + 1):
            segments = mark_template_text(tuple(chain.from_iterable(combination)))
            if not any(segment.literal_range for segment in segments):  # `a + b` may be a numeric sum
                segments = (StringSegment(None, is_varying=True),)
            yield StringValue(segments, expr)


def _iter_operands(node: Node | None) -> Iterator[Node]:
    """Yield the operands of `a + b + c` from right to left."""
    while node and node.type == "binary_expression" and get_node_text(get_field(node, "operator")) == "+":
        yield from filter(None, [get_field(node, "right")])
        node = get_field(node, "left")
    yield from filter(None, [node])


def _evaluate_constant(expr: Expr) -> AbstractValue:
    node = expr.node
    if node.type in _KEYWORD_VALUES:
        return ConstantValue(_KEYWORD_VALUES[node.type], expr)
    if node.type == "regex":
        return ConstantValue(
            Pattern(get_node_text(get_field(node, "pattern")), get_node_text(get_field(node, "flags"))), expr
        )
    if node.type in ("number", "unary_expression"):
        digits = get_node_text(node).removeprefix("-")
        return ConstantValue(int(get_node_text(node)), expr) if digits.isdecimal() and len(digits) < 16 else EXTERNAL
    return UNKNOWN
