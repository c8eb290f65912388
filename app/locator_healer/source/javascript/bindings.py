"""Evaluates identifiers: variables, imports, parameters and fixtures."""

from collections.abc import Iterable, Iterator

from tree_sitter import Node

from locator_healer.source.javascript.conventions import find_fixture_values, find_object_entry, get_fixture_name
from locator_healer.source.javascript.evaluator import ExpressionEvaluator
from locator_healer.source.javascript.scopes import (
    ANY_KEY,
    PARAMETER_TYPES,
    BindingOrigin,
    find_declaration,
    find_references,
    get_assigned_value,
    get_binding_origin,
    get_parameters,
)
from locator_healer.source.javascript.syntax import (
    CLASS_TYPES,
    FUNCTION_TYPES,
    contains_node,
    find_enclosing_node,
    find_receiving_call,
    get_callee,
    get_children,
    get_field,
    get_method_name,
    get_node_text,
    get_node_type,
    get_property_key,
    get_receiver,
    has_keyword,
    iter_ancestors,
)
from locator_healer.source.javascript.values import (
    EXTERNAL,
    UNKNOWN,
    AbstractValue,
    AbstractValues,
    ClassInstance,
    ConstantValue,
    Expr,
    ExternalValue,
    LocatorChain,
    PlaywrightTestFunction,
    SourceDefinition,
    is_nullish,
    mark_varying,
)

ELEMENT_CALLBACKS = frozenset({"forEach", "map", "flatMap", "filter", "find", "some", "every"})
SUBJECT_CALLBACKS = frozenset({"then", "each", "within", "should", "and"})

_PLATFORM_GLOBALS = frozenset({
    "Array", "Buffer", "Cypress", "Date", "Error", "JSON", "Math", "Number", "Object", "Promise", "RegExp", "String",
    "URL", "assert", "console", "document", "expect", "fetch", "location", "parseFloat", "parseInt", "process",
    "window",
})  # fmt: skip
BUILT_IN_FIXTURES = frozenset({"page", "context", "browser", "request", "browserName", "baseURL", "playwright"})
_IMPORT_TYPES = frozenset({"import_statement"})


def resolve_identifier(evaluator: ExpressionEvaluator, expr: Expr) -> Iterable[AbstractValue]:
    if declaration_node := find_declaration(expr.source, expr.node):
        declaration = expr.with_node(declaration_node)
        return evaluator.memoize_values(("name", declaration), lambda: evaluate_declaration(evaluator, declaration))
    name = get_node_text(expr.node)
    if name == "cy":
        return _evaluate_cy(evaluator, expr)
    return [EXTERNAL if name in _PLATFORM_GLOBALS else UNKNOWN]


def _evaluate_cy(evaluator: ExpressionEvaluator, cy: Expr) -> Iterable[AbstractValue]:
    """Return the chain that `cy` starts: the subject of the enclosing `within`, or else the empty chain."""
    for node in iter_ancestors(cy.node):
        call = find_receiving_call(node) if node.type in FUNCTION_TYPES else None
        if call and get_method_name(call) == "within" and (subject := get_receiver(call)):
            chains = [
                LocatorChain(value.calls, scope_call_count=len(value.calls))
                for value in evaluator.evaluate_expression(cy.with_node(subject))
                if isinstance(value, LocatorChain)
            ]
            return chains or [LocatorChain()]
    return [LocatorChain()]


def evaluate_declaration(evaluator: ExpressionEvaluator, name: Expr) -> list[AbstractValue]:
    origin = get_binding_origin(name.node)
    parent_node = origin.parent_node
    if parent_node.type in PARAMETER_TYPES or get_field(parent_node, "parameter") == origin.pattern:
        return _evaluate_parameter(evaluator, name, origin)
    if parent_node.type == "variable_declarator":
        return _evaluate_variable(evaluator, name, origin)
    if parent_node.type == "for_in_statement":
        is_for_of = get_node_text(get_field(parent_node, "operator")) == "of"
        elements = (
            evaluator.evaluate_member(evaluator.evaluate_field(name.with_node(parent_node), "right"), ANY_KEY)
            if is_for_of
            else [EXTERNAL]
        )
        return [*map(mark_varying, _destructure_values(evaluator, name, origin, elements))]
    if statement := find_enclosing_node(name.node, _IMPORT_TYPES):
        return _evaluate_import(evaluator, name, statement)
    return [*evaluator.evaluate_expression(name.with_node(parent_node))]


def _destructure_values(
    evaluator: ExpressionEvaluator, name: Expr, origin: BindingOrigin, values: Iterable[AbstractValue]
) -> list[AbstractValue]:
    members = list(values)
    for key in origin.keys:
        members = evaluator.evaluate_member(members, key)
    return _apply_defaults(evaluator, name, members, origin.defaults[:1])


def _apply_defaults(
    evaluator: ExpressionEvaluator, name: Expr, values: list[AbstractValue], defaults: Iterable[Node]
) -> list[AbstractValue]:
    """Return `values`, with the values of `defaults` added if `name` may be undefined."""
    defined_values = [value for value in values if not is_nullish(value)]
    if values and defined_values == values and UNKNOWN not in values:
        return values
    for default in defaults:
        defined_values += evaluator.evaluate_expression(name.with_node(default))
    return defined_values


def _evaluate_variable(evaluator: ExpressionEvaluator, name: Expr, origin: BindingOrigin) -> list[AbstractValue]:
    values: list[AbstractValue] = []
    if initializer := get_field(origin.parent_node, "value"):
        values = _destructure_values(
            evaluator, name, origin, evaluator.evaluate_expression(name.with_node(initializer))
        )
    if get_node_text(get_field(origin.parent_node.parent, "kind")) != "const":
        for reference in find_references(name.source, name.node):
            if assigned := get_assigned_value(reference):
                is_simple_assignment = get_node_type(reference.parent) == "assignment_expression"
                values += evaluator.evaluate_expression(name.with_node(assigned)) if is_simple_assignment else [UNKNOWN]
    if values and UNKNOWN not in values:
        return values
    annotated_values = evaluate_type_annotation(evaluator, name.with_node(origin.parent_node))
    fallback_values = _destructure_values(evaluator, name, origin, annotated_values) or [UNKNOWN]
    return [value for value in values if value != UNKNOWN] + fallback_values


def evaluate_type_annotation(evaluator: ExpressionEvaluator, declaration: Expr) -> list[AbstractValue]:
    """Return the values implied by the type annotation of `declaration`: a variable, field or parameter."""
    annotation = next(iter(get_children(get_field(declaration.node, "type"))), None)
    if get_node_type(annotation) == "generic_type":
        annotation = get_field(annotation, "name")
    if annotation is None or annotation.type != "type_identifier":
        return [EXTERNAL if get_node_text(annotation) in ("string", "number", "boolean") else UNKNOWN]
    values: list[AbstractValue] = []
    for value in evaluator.evaluate_expression(declaration.with_node(annotation)):
        if isinstance(value, SourceDefinition) and value.expr.node.type in CLASS_TYPES:
            values.append(ClassInstance(value.expr))
        elif isinstance(value, ExternalValue) and get_node_text(annotation) not in _PLATFORM_GLOBALS:
            values.append(EXTERNAL)
        else:
            values.append(UNKNOWN)
    return values


def _evaluate_import(evaluator: ExpressionEvaluator, name: Expr, statement: Node) -> list[AbstractValue]:
    clause = name.node.parent
    specifier = get_field(statement, "source") or get_field(clause, "source") or statement
    module = resolve_module(evaluator, name.with_node(specifier))
    if get_node_type(clause) == "import_specifier":
        return evaluator.evaluate_member([module], get_property_key(get_field(clause, "name")) or ANY_KEY)
    if get_node_type(clause) != "import_clause":
        return [module]
    if module == EXTERNAL and get_node_text(name.node) == "test":
        return [PlaywrightTestFunction()]
    return evaluator.evaluate_member([module], "default")


def resolve_module(evaluator: ExpressionEvaluator, specifier: Expr) -> AbstractValue:
    modules = evaluator.modules
    name = get_node_text(specifier.node)[1:-1]
    importer = specifier.source.path
    if source := modules.load_source(modules.resolve_import(name, importer)):
        return SourceDefinition(Expr(source, source.root))
    return EXTERNAL if modules.is_package(name, importer) else UNKNOWN


def _evaluate_parameter(evaluator: ExpressionEvaluator, name: Expr, origin: BindingOrigin) -> list[AbstractValue]:
    parameter = origin.parent_node  # the function itself for `x => …`
    function = parameter if parameter.type in FUNCTION_TYPES else find_enclosing_node(parameter, FUNCTION_TYPES)
    if function is None or parameter.type == "catch_clause" or origin.pattern.type == "rest_pattern":
        return [UNKNOWN]
    index = next(index for index, part in enumerate(get_parameters(function)) if contains_node(part, name.node))
    activation = name.get_activation(function)
    if activation and activation.arguments is not None:
        values = _evaluate_argument(evaluator, activation.arguments, index)
    elif index == 0 and (test := _find_test_function(evaluator, name.with_node(function))):
        if not origin.keys:
            return [EXTERNAL if origin.pattern.type == "object_pattern" else UNKNOWN]
        fixture = _evaluate_fixture(evaluator, test, origin.keys[0], function)
        return _destructure_values(evaluator, name, origin._replace(keys=origin.keys[1:]), fixture)
    else:
        values = _evaluate_unbound_parameter(evaluator, name.with_node(function), name.with_node(parameter), index)
    if UNKNOWN in values:
        values = [value for value in values if value != UNKNOWN]
        values += evaluate_type_annotation(evaluator, name.with_node(parameter))
    default = get_field(parameter, "value") if parameter.type in PARAMETER_TYPES else None
    values = _apply_defaults(evaluator, name, values, [default] if default else [])
    return [*map(mark_varying, _destructure_values(evaluator, name, origin, values))]


def _evaluate_argument(evaluator: ExpressionEvaluator, arguments: tuple[Expr, ...], index: int) -> list[AbstractValue]:
    if any(argument.node.type == "spread_element" for argument in arguments[: index + 1]):
        return [UNKNOWN]
    return [*evaluator.evaluate_expression(arguments[index])] if index < len(arguments) else []


def _evaluate_unbound_parameter(
    evaluator: ExpressionEvaluator, function: Expr, parameter: Expr, index: int
) -> list[AbstractValue]:
    """Evaluate `parameter` when no call of `function` is known: from a callback's receiver, or from its type."""
    call = find_receiving_call(function.node)
    receiver = get_receiver(call) if call else None
    if call and receiver and get_method_name(call) in ELEMENT_CALLBACKS | SUBJECT_CALLBACKS:
        subjects = evaluator.evaluate_expression(function.with_node(receiver))
        if index > 0:
            return [EXTERNAL]
        return (
            evaluator.evaluate_member(subjects, ANY_KEY) if get_method_name(call) in ELEMENT_CALLBACKS else [*subjects]
        )
    return evaluate_type_annotation(evaluator, parameter)


def _find_test_function(evaluator: ExpressionEvaluator, function: Expr) -> PlaywrightTestFunction | None:
    """Return the `test` that supplies the fixtures of `function`: a test body, hook or fixture."""
    entry = find_object_entry(function.node) if get_fixture_name(function.node) else None
    call = find_receiving_call(entry.parent if entry and entry.parent else function.node)
    if call is None:
        return PlaywrightTestFunction() if entry else None
    is_extension = entry is not None and get_method_name(call) == "extend"
    values = evaluator.evaluate_expression(function.with_node(call if is_extension else get_callee(call)))
    return next((value for value in values if isinstance(value, PlaywrightTestFunction)), None)


def _evaluate_fixture(
    evaluator: ExpressionEvaluator, test: PlaywrightTestFunction, name: str, consumer: Node
) -> AbstractValues:
    for fixtures in reversed(test.fixtures):
        if values := tuple(
            _evaluate_fixture_definitions(evaluator, evaluator.evaluate_member([fixtures], name), consumer)
        ):
            return values
    return (EXTERNAL if name in BUILT_IN_FIXTURES else UNKNOWN,)


def _evaluate_fixture_definitions(
    evaluator: ExpressionEvaluator, definitions: Iterable[AbstractValue], consumer: Node
) -> Iterator[AbstractValue]:
    for definition in definitions:
        expr = definition.expr if isinstance(definition, SourceDefinition) else None
        if expr and expr.node.type == "array":
            yield from _evaluate_fixture_definitions(evaluator, evaluator.evaluate_member([definition], "0"), consumer)
        elif expr and expr.node.type in FUNCTION_TYPES:
            values = find_fixture_values(expr.source, expr.node) if expr.node != consumer else ()
            yield from (value for node in values for value in evaluator.evaluate_expression(expr.with_node(node)))
        elif not isinstance(definition, ConstantValue):
            yield definition


def is_parameter_property(parameter: Node) -> bool:
    """Return whether `parameter` declares a field, as in `constructor(private readonly page: Page)`."""
    return has_keyword(parameter, "accessibility_modifier") or has_keyword(parameter, "readonly")
