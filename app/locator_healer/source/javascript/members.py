"""Evaluates properties of objects, arrays, enums, namespaces, modules, classes and instances."""

from collections.abc import Iterable, Iterator

from tree_sitter import Node

from locator_healer.source.javascript import bindings
from locator_healer.source.javascript.conventions import (
    find_call_by_first_argument,
    get_commonjs_export_path,
    get_entry_name,
)
from locator_healer.source.javascript.evaluator import ExpressionEvaluator
from locator_healer.source.javascript.modules import get_json_value_node
from locator_healer.source.javascript.return_values import evaluate_return_values
from locator_healer.source.javascript.scopes import (
    ANY_KEY,
    find_declared_names,
    get_assigned_value,
    get_parameter_pattern,
    get_parameters,
)
from locator_healer.source.javascript.syntax import (
    CLASS_TYPES,
    FUNCTION_TYPES,
    find_enclosing_node,
    find_invoking_call,
    get_arguments,
    get_children,
    get_field,
    get_method_name,
    get_node_text,
    get_node_type,
    get_property_key,
    get_receiver,
    has_keyword,
)
from locator_healer.source.javascript.values import (
    EXTERNAL,
    UNKNOWN,
    AbstractValue,
    Activation,
    ClassInstance,
    ConstantValue,
    Expr,
    LocatorChain,
    MochaContext,
    PlaywrightTestFunction,
    SourceDefinition,
    UnknownValue,
    is_nullish,
    mark_varying,
)

THIS_BINDING_TYPES = (FUNCTION_TYPES - {"arrow_function"}) | {"public_field_definition", "class_static_block"}


def resolve_member(evaluator: ExpressionEvaluator, owner: AbstractValue, key: str) -> Iterable[AbstractValue]:
    match owner:
        case SourceDefinition(expr=expr):
            values = _evaluate_definition_member(evaluator, owner, key) or [ConstantValue(None, expr)]
            return map(mark_varying, values) if owner.is_varying else values
        case ClassInstance():
            return _evaluate_class_member(evaluator, owner, key)
        case MochaContext(source=source):
            return resolve_alias(evaluator, Expr(source, source.root), key)
        case PlaywrightTestFunction():
            return [EXTERNAL if key in ("step", "info", "expect") else owner]
        case UnknownValue():
            return [UNKNOWN]
        case LocatorChain() if key == ANY_KEY:
            return [EXTERNAL]
    return [PlaywrightTestFunction() if key == "test" else EXTERNAL]


def _evaluate_definition_member(
    evaluator: ExpressionEvaluator, owner: SourceDefinition, key: str
) -> list[AbstractValue]:
    expr = owner.expr
    match expr.node.type:
        case "object":
            return _find_entry_values(evaluator, owner, get_children(expr.node), key)
        case "enum_declaration":
            return _find_entry_values(evaluator, owner, get_children(get_field(expr.node, "body")), key)
        case "array":
            elements = get_children(expr.node)
            if key != ANY_KEY and not key.isdecimal():
                return [EXTERNAL]
            if key.isdecimal() and all(element.type != "spread_element" for element in elements):
                elements = elements[int(key) : int(key) + 1]
            return [value for node in elements for value in evaluator.evaluate_expression(expr.with_node(node))]
        case "program":
            return _evaluate_module_member(evaluator, expr, key)
        case "internal_module":
            return _evaluate_exports(evaluator, expr, get_children(get_field(expr.node, "body")), key)
    return _evaluate_class_member(evaluator, owner, key) if expr.node.type in CLASS_TYPES else [UNKNOWN]


def _find_entry_values(
    evaluator: ExpressionEvaluator, owner: SourceDefinition, entries: list[Node], key: str
) -> list[AbstractValue]:
    """Return the possible values of `key` among `entries`, where a later entry overrides an earlier one."""
    values: list[AbstractValue] = []
    for entry in reversed(entries):
        expr = owner.expr.with_node(entry)
        if entry.type == "spread_element":
            spread = evaluator.evaluate_expression(expr.with_node(get_children(entry)[0]))
            entry_values = [value for value in evaluator.evaluate_member(spread, key) if not is_nullish(value)]
            is_final = bool(entry_values) and UNKNOWN not in entry_values and EXTERNAL not in entry_values
        else:
            name = get_entry_name(entry)
            if not name and (computed_key := get_children(get_field(entry, "key"))):
                name = evaluator.evaluate_string(expr.with_node(computed_key[0]))
            may_match = key == ANY_KEY or (name or ANY_KEY) in (key, ANY_KEY)
            entry_values = _evaluate_entry(evaluator, owner, expr) if may_match else []
            is_final = key == (name or ANY_KEY)
        values += entry_values
        if is_final and key != ANY_KEY:
            break
    return values


def _evaluate_entry(evaluator: ExpressionEvaluator, owner: AbstractValue, entry: Expr) -> list[AbstractValue]:
    if entry.node.type != "method_definition":
        return [*evaluator.evaluate_expression(entry.with_node(get_field(entry.node, "value") or entry.node))]
    if has_keyword(entry.node, "get"):
        return evaluate_return_values(evaluator, entry, Activation(entry.node, None, (), owner))
    return [] if has_keyword(entry.node, "set") else [SourceDefinition(entry, this=owner)]


def _evaluate_module_member(evaluator: ExpressionEvaluator, module: Expr, key: str) -> list[AbstractValue]:
    if module.source.path.endswith(".json"):
        root_value = get_json_value_node(module.source)
        module_values = [*evaluator.evaluate_expression(module.with_node(root_value))] if root_value else []
        return module_values if key == "default" else evaluator.evaluate_member(module_values, key)
    values = _evaluate_exports(evaluator, module, get_children(module.node), key)
    module_values = []
    for names, value in _find_commonjs_exports(module):
        if names == (key,) or (names and key == ANY_KEY):
            values += evaluator.evaluate_expression(module.with_node(value))
        elif not names:
            module_values += evaluator.evaluate_expression(module.with_node(value))
    return values or (module_values if key == "default" else evaluator.evaluate_member(module_values, key)) or [UNKNOWN]


def evaluate_require(evaluator: ExpressionEvaluator, module: AbstractValue) -> list[AbstractValue]:
    """Return the result of `require` for `module`: the value of `module.exports`, or else the module."""
    if not isinstance(module, SourceDefinition):
        return [module]
    expr = module.expr
    module_values = [value for names, value in _find_commonjs_exports(expr) if not names]
    if module_values or expr.source.path.endswith(".json"):
        return evaluator.evaluate_member([module], "default")
    return [module]


def _find_commonjs_exports(module: Expr) -> Iterator[tuple[tuple[str, ...], Node]]:
    """Yield the property path below `module.exports`, and the assigned value, of each CommonJS export."""
    for statement in get_children(module.node):
        for inner in get_children(statement)[:1]:
            left, right = get_field(inner, "left"), get_field(inner, "right")
            if (
                inner.type == "assignment_expression"
                and left
                and right
                and (names := get_commonjs_export_path(left)) is not None
            ):
                yield names, right
            elif statement.type == "export_statement" and has_keyword(statement, "="):
                yield (), inner


def _evaluate_exports(
    evaluator: ExpressionEvaluator, module: Expr, statements: list[Node], key: str
) -> list[AbstractValue]:
    values: list[AbstractValue] = []
    reexported_modules: list[AbstractValue] = []
    for statement in (statement for statement in statements if statement.type == "export_statement"):
        specifier = get_field(statement, "source")
        if specifier and has_keyword(statement, "*"):
            reexported_modules.append(bindings.resolve_module(evaluator, module.with_node(specifier)))
        else:
            values += _evaluate_export_statement(evaluator, module.with_node(statement), key)
    if values and key != ANY_KEY:
        return values
    reexported_values = evaluator.evaluate_member(reexported_modules, key)
    return values + ([value for value in reexported_values if value not in (UNKNOWN, EXTERNAL)] or reexported_values)


def _evaluate_export_statement(evaluator: ExpressionEvaluator, statement: Expr, key: str) -> Iterator[AbstractValue]:
    node = statement.node
    if has_keyword(node, "default"):
        if key == "default":
            yield from evaluator.evaluate_field(statement, "value" if get_field(node, "value") else "declaration")
        return
    for name in find_declared_names(node):
        if key in (ANY_KEY, get_node_text(name)):
            yield from evaluator.evaluate_expression(statement.with_node(name))
    specifier = get_field(node, "source")
    for clause in get_children(node):
        for part in get_children(clause) if clause.type in ("export_clause", "namespace_export") else ():
            name = get_field(part, "name") or part
            if key not in (ANY_KEY, get_property_key(get_field(part, "alias") or name)):
                continue
            if specifier is None:
                yield from evaluator.evaluate_expression(statement.with_node(name))
            else:
                module = bindings.resolve_module(evaluator, statement.with_node(specifier))
                yield from [module] if name == part else evaluator.evaluate_member([module], get_node_text(name))


def resolve_this(evaluator: ExpressionEvaluator, expr: Expr) -> list[AbstractValue]:
    owner = find_enclosing_node(expr.node, THIS_BINDING_TYPES)
    if owner is None:
        return [UNKNOWN]
    activation = expr.get_activation(owner)
    if activation and activation.this and expr.node.type == "this":
        return [activation.this]
    parent_node = owner.parent.parent if owner.parent and owner.parent.type in ("pair", "class_body") else owner.parent
    if parent_node and parent_node.type == "object":
        return [SourceDefinition(expr.with_node(parent_node))]
    if parent_node is None or parent_node.type not in CLASS_TYPES:
        return [MochaContext(expr.source)]
    classes = [expr.with_node(parent_node)]
    if expr.node.type == "super":
        classes = get_class_hierarchy(evaluator, classes[0])[1:2]
    return [
        SourceDefinition(class_expr) if has_keyword(owner, "static") else ClassInstance(class_expr)
        for class_expr in classes
    ]


def get_class_hierarchy(evaluator: ExpressionEvaluator, class_expr: Expr) -> list[Expr]:
    """Return `class_expr` followed by its superclasses that the repository defines."""
    classes = [class_expr]
    while base := get_superclass_node(classes[-1].node):
        bases = (
            value.expr
            for value in evaluator.evaluate_expression(classes[-1].with_node(base))
            if isinstance(value, SourceDefinition)
        )
        visited_nodes = [candidate.node for candidate in classes]
        superclass = next(
            (
                candidate
                for candidate in bases
                if candidate.node.type in CLASS_TYPES and candidate.node not in visited_nodes
            ),
            None,
        )
        if superclass is None:
            break
        classes.append(superclass)
    return classes


def get_superclass_node(class_node: Node) -> Node | None:
    clauses = (
        clause for part in class_node.named_children if part.type == "class_heritage" for clause in part.named_children
    )
    return next((get_field(clause, "value") for clause in clauses if clause.type == "extends_clause"), None)


def find_constructor(class_node: Node) -> Node | None:
    methods = (part for part in get_children(get_field(class_node, "body")) if part.type == "method_definition")
    return next((method for method in methods if get_node_text(get_field(method, "name")) == "constructor"), None)


def find_constructor_calls(
    evaluator: ExpressionEvaluator, instance: ClassInstance
) -> Iterator[tuple[Expr, Activation | None]]:
    """Yield each class of `instance`, with the activation of its constructor by `new` or `super`, if it has one."""
    call = instance.new_expr
    for class_expr in get_class_hierarchy(evaluator, instance.class_expr):
        constructor = find_constructor(class_expr.node)
        if constructor is None:
            yield class_expr, None
            continue
        arguments = tuple(map(call.with_node, get_arguments(call.node))) if call else None
        activation = Activation(constructor, call, arguments, instance)
        yield class_expr, activation
        super_call = next(
            filter(None, map(find_invoking_call, class_expr.source.find_tokens("super", constructor))), None
        )
        call = class_expr.with_activation(activation).with_node(super_call) if super_call else None


def _evaluate_class_member(
    evaluator: ExpressionEvaluator, owner: ClassInstance | SourceDefinition, key: str
) -> list[AbstractValue]:
    if isinstance(owner, ClassInstance):
        classes = list(find_constructor_calls(evaluator, owner))
    else:
        classes = [(class_expr, None) for class_expr in get_class_hierarchy(evaluator, owner.expr)]
    annotated_values: list[AbstractValue] = []
    for class_expr, constructor_call in classes:
        values: list[AbstractValue] = []
        context = class_expr.with_activation(constructor_call) if constructor_call else class_expr
        for name in class_expr.source.find_tokens(key, get_field(class_expr.node, "body")):
            values += _evaluate_member_definition(evaluator, owner, context.with_node(name), class_expr.node)
            if name.parent and name.parent.type == "public_field_definition":
                annotated_values = annotated_values or bindings.evaluate_type_annotation(
                    evaluator, class_expr.with_node(name.parent)
                )
        if values and values != [UNKNOWN]:
            return values
    return annotated_values


def _evaluate_member_definition(
    evaluator: ExpressionEvaluator, owner: AbstractValue, name: Expr, class_node: Node
) -> Iterable[AbstractValue]:
    """Return the values that `name`, an occurrence of a member's name in `class_node`, assigns to the member."""
    parent_node = name.node.parent
    if parent_node is None or find_enclosing_node(parent_node, CLASS_TYPES) != class_node:
        return []
    if get_node_type(parent_node.parent) == "class_body" and get_field(parent_node, "name") == name.node:
        if has_keyword(parent_node, "static") == isinstance(owner, ClassInstance):
            return []
        member = name.with_node(parent_node)
        if parent_node.type == "method_definition":
            return _evaluate_entry(evaluator, owner, member)
        if get_field(parent_node, "value") is None:
            return []
        return _evaluate_entry(evaluator, owner, member.with_activation(Activation(parent_node, this=owner)))
    constructor = find_constructor(class_node)
    if constructor and parent_node in get_parameters(constructor) and get_parameter_pattern(parent_node) == name.node:
        return evaluator.evaluate_expression(name) if bindings.is_parameter_property(parent_node) else []
    assigned = get_assigned_value(parent_node) if get_node_type(get_field(parent_node, "object")) == "this" else None
    return evaluator.evaluate_expression(name.with_node(assigned)) if assigned else []


def resolve_alias(evaluator: ExpressionEvaluator, file: Expr, alias: str) -> Iterator[AbstractValue]:
    """Yield the values that `file` stores with `.as(alias)` or assigns to `this.<alias>`."""
    for name in file.source.find_tokens(alias):
        call = find_call_by_first_argument(name)
        parent_node = name.parent
        if call and get_method_name(call) == "as" and (subject := get_receiver(call)):
            yield from evaluator.evaluate_expression(file.with_node(subject))
        elif (
            parent_node
            and get_node_type(get_field(parent_node, "object")) == "this"
            and (assigned := get_assigned_value(parent_node))
        ):
            yield from evaluator.evaluate_expression(file.with_node(assigned))
