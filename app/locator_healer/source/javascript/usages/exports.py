"""Follow an exported value into the files that import it."""

from collections.abc import Iterator

from tree_sitter import Node

from locator_healer.source.javascript.conventions import get_required_specifier
from locator_healer.source.javascript.evaluator import ExpressionEvaluator
from locator_healer.source.javascript.import_graph import ImportGraph
from locator_healer.source.javascript.scopes import ANY_KEY, find_references
from locator_healer.source.javascript.syntax import (
    find_invoking_call,
    find_receiving_call,
    get_arguments,
    get_children,
    get_field,
    get_property_key,
    has_keyword,
)
from locator_healer.source.javascript.usages.tracked_values import TrackedValue
from locator_healer.source.javascript.values import Expr

MAX_RE_EXPORTS = 12

_CLAUSE_TYPES = frozenset({"import_clause", "named_imports", "export_clause", "import_require_clause"})
_BINDING_TYPES = frozenset(
    {"import_specifier", "export_specifier", "namespace_import", "namespace_export", "identifier"}
)


def find_imported_values(
    evaluator: ExpressionEvaluator, imports: ImportGraph, module: TrackedValue, visited_paths: tuple[str, ...] = ()
) -> Iterator[TrackedValue]:
    """Yield the references to an exported value. The path of `module` starts at the object that `require` returns."""
    source = module.expr.source
    if source.path in visited_paths or len(visited_paths) > MAX_RE_EXPORTS:
        return
    visited_paths = (*visited_paths, source.path)
    for importer, specifier in imports.find_import_specifiers(source.path):
        tracked = module.with_expr(Expr(importer, specifier))
        call, statement = find_receiving_call(specifier), specifier.parent
        if call and get_required_specifier(call) is not None:
            yield tracked.with_node(call)
        elif statement and statement.type == "export_statement":
            re_exports = [
                imported.push_keys(get_property_key(name) or ANY_KEY)
                for name, imported in _iter_bindings(tracked, statement)
            ]
            for re_export in [tracked] if has_keyword(statement, "*") else re_exports:
                yield from find_imported_values(evaluator, imports, re_export, visited_paths)
        elif statement and call is None:
            for name, imported in _iter_bindings(tracked, statement):
                yield from map(imported.with_node, find_references(importer, name))
    yield from map(module.with_expr, find_fixture_calls(evaluator, imports, source.path))


def _iter_bindings(module: TrackedValue, clause: Node) -> Iterator[tuple[Node, TrackedValue]]:
    """Yield each name in the import or export `clause` that is bound to something that contains the value."""
    for part in get_children(clause):
        if part.type in _CLAUSE_TYPES:
            yield from _iter_bindings(module, part)
        elif part.type in _BINDING_TYPES:
            name = get_field(part, "name")
            is_default_import = part.type == "identifier" and clause.type == "import_clause"
            key = get_property_key(name) or ("default" if is_default_import else None)
            imported = module.select_property(key) if key else None
            # The default export of a CommonJS or JSON file is the whole module.
            if imported is None and key in (None, "default"):
                imported = module
            if imported:
                yield get_field(part, "alias") or name or next(iter(get_children(part)), part), imported


def find_fixture_calls(evaluator: ExpressionEvaluator, imports: ImportGraph, path: str) -> Iterator[Expr]:
    """Yield the `cy.fixture` calls that may load the file `path`."""
    if not (evaluator.conventions.has_fixture_files and path.endswith(".json")):
        return
    for source in imports.find_sources_containing("fixture"):
        calls = (find_invoking_call(name.parent) for name in source.find_tokens("fixture") if name.parent)
        for call in (Expr(source, call) for call in calls if call and get_arguments(call)):
            name = evaluator.evaluate_string(call.with_node(get_arguments(call.node)[0]))
            if name is None or evaluator.modules.resolve_fixture(name, source.path) == path:
                yield call
