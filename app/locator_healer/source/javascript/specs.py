"""The tests, suites and hooks that a file declares."""

from typing import Literal

from tree_sitter import Node

from locator_healer.source.javascript.evaluator import ExpressionEvaluator
from locator_healer.source.javascript.syntax import (
    FUNCTION_TYPES,
    STRING_TYPES,
    ParsedFile,
    get_arguments,
    get_callee,
    get_member_path,
    get_node_text,
    iter_ancestors,
    unwrap_expression,
)
from locator_healer.source.javascript.values import Expr, PlaywrightTestFunction
from locator_healer.source.protocol import DeclaredTest

type Declaration = Literal["test", "suite", "hook"]

_TEST_FUNCTIONS = frozenset({"test", "it", "specify", "xit"})
_SUITE_FUNCTIONS = frozenset({"describe", "context", "suite", "xdescribe"})
_HOOK_FUNCTIONS = frozenset({"before", "beforeAll", "beforeEach", "after", "afterAll", "afterEach"})
_MODIFIERS = frozenset({"only", "skip", "fixme", "fail", "serial", "parallel", "each"})


def is_spec_path(path: str) -> bool:
    return not {"spec", "test", "cy", "setup", "e2e"}.isdisjoint(path.rpartition("/")[2].split(".")[1:-1])


def get_declaration_kind(evaluator: ExpressionEvaluator, call: Expr) -> Declaration | None:
    arguments = get_arguments(call.node)
    if not arguments or call.node.type != "call_expression":
        return None
    names = [name for name in get_member_path(get_callee(call.node)) if name not in _MODIFIERS]
    if not 0 < len(names) <= 2:
        return None
    if names[-1] in _HOOK_FUNCTIONS:
        return "hook"
    has_body = unwrap_expression(arguments[-1]).type in FUNCTION_TYPES
    if names[-1] in _SUITE_FUNCTIONS:
        return "suite" if has_body else None
    if len(names) > 1 or len(arguments) < 2:
        return None
    if names[0] in _TEST_FUNCTIONS:
        has_title = arguments[0].type in STRING_TYPES and arguments[-1].type not in STRING_TYPES
        return "test" if has_body or has_title else None
    is_test = has_body and any(
        isinstance(value, PlaywrightTestFunction)
        for value in evaluator.evaluate_expression(call.with_node(get_callee(call.node)))
    )
    return "test" if is_test else None


def find_test_calls(evaluator: ExpressionEvaluator, source: ParsedFile, within: Node | None = None) -> list[Expr]:
    calls = (
        Expr(source, call)
        for call in source.find_nodes_by_type("call_expression", within)
        if len(get_arguments(call)) > 1
    )
    return [call for call in calls if get_declaration_kind(evaluator, call) == "test"]


def find_enclosing_declaration(evaluator: ExpressionEvaluator, expr: Expr, kind: Declaration) -> Expr | None:
    calls = (expr.with_node(node) for node in iter_ancestors(expr.node) if node.type == "call_expression")
    return next((call for call in calls if get_declaration_kind(evaluator, call) == kind), None)


def build_declared_test(evaluator: ExpressionEvaluator, test: Expr) -> DeclaredTest:
    titles: list[str] = []
    call: Expr | None = test
    while call:
        title = get_arguments(call.node)[0]
        if unwrap_expression(title).type not in FUNCTION_TYPES:
            titles.insert(0, evaluator.evaluate_string(call.with_node(title)) or get_node_text(title).strip("`'\""))
        call = find_enclosing_declaration(evaluator, call, "suite")
    return DeclaredTest(test.location, tuple(titles))
