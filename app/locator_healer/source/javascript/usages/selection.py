"""Select the tests that execute a piece of code. When the analysis is uncertain, it selects more tests."""

from collections.abc import Iterable

from tree_sitter import Node

from locator_healer.core.locations import RunSelection, SourceLocation
from locator_healer.source.javascript.bindings import BUILT_IN_FIXTURES, ELEMENT_CALLBACKS
from locator_healer.source.javascript.conventions import find_object_entry, get_fixture_name
from locator_healer.source.javascript.import_graph import is_fixture_path
from locator_healer.source.javascript.specs import (
    find_enclosing_declaration,
    find_test_calls,
    get_declaration_kind,
    is_spec_path,
)
from locator_healer.source.javascript.syntax import (
    CLASS_TYPES,
    FUNCTION_TYPES,
    find_enclosing_node,
    find_receiving_call,
    get_arguments,
    get_children,
    get_field,
    get_method_name,
    get_node_text,
    get_node_type,
    iter_ancestors,
    unwrap_expression,
)
from locator_healer.source.javascript.usages.accesses import AccessIndex
from locator_healer.source.javascript.usages.data_flow import DataFlow
from locator_healer.source.javascript.usages.dynamic_imports import matches_import_glob
from locator_healer.source.javascript.usages.exports import find_fixture_calls
from locator_healer.source.javascript.usages.tracked_values import RETURN_VALUE_KEY, TrackedValue
from locator_healer.source.javascript.values import Expr

_DEFERRED_EXECUTION_TYPES = FUNCTION_TYPES | {"public_field_definition"}


class SelectionFlow(DataFlow):
    def __init__(self, accesses: AccessIndex) -> None:
        super().__init__(accesses)
        self._specs: set[str] = set()
        self._tests: set[SourceLocation] = set()
        self._visited_paths: set[str] = set()
        self._all_specs_except: frozenset[str] | None = None

    @property
    def selection(self) -> RunSelection:
        tests = frozenset(location for location in self._tests if location.file not in self._specs)
        return RunSelection(frozenset(self._specs), tests, self._all_specs_except)

    def select_all(self) -> None:
        if self._all_specs_except == frozenset():
            return
        self._specs.update(filter(self._is_spec, self.imports.test_code_paths))
        self._all_specs_except = frozenset()
        if self.evaluator.conventions.runs_feature_files and self.imports.count_word("cucumber"):
            self._specs.update(path for path in self.evaluator.modules.all_paths if path.endswith(".feature"))

    def select_unknown_importers(self, paths: Iterable[str], dynamic_imports: list[tuple[str, str]]) -> None:
        """Select the specs that may load one of `paths` other than through static imports."""
        for path in paths:
            dependents = self.imports.find_dependents([path])
            if not self._has_known_loaders(path, dependents):
                self.select_all()
            self._select_generated_specs()
            for importer, import_glob in dynamic_imports:
                if any(matches_import_glob(dependent, import_glob) for dependent in dependents):
                    self.select_dependent_specs(importer)

    def _has_known_loaders(self, path: str, dependents: set[str]) -> bool:
        """Return whether the source shows how `path` is loaded: by a spec, by a support file or as a fixture."""
        if any(map(self._is_spec, dependents)):
            return True
        if not self.imports.is_imported(path):
            return bool(self._find_fixture_loaders(path))
        support_directory = self.evaluator.conventions.support_directory
        return support_directory is not None and any(support_directory in dependent for dependent in dependents)

    def _find_fixture_loaders(self, path: str) -> set[str]:
        """Return the files that may load `path` as a fixture file."""
        if not is_fixture_path(path):
            return set()
        return {call.source.path for call in find_fixture_calls(self.evaluator, self.imports, path)}

    def _select_generated_specs(self) -> None:
        """Specs that git ignores are not analyzed, so they may import any module."""
        if self._all_specs_except is None:
            self._all_specs_except = self.evaluator.modules.all_paths

    def visit_value(self, tracked: TrackedValue) -> None:
        if tracked.path:
            super().visit_value(tracked)
            return
        function = find_enclosing_node(tracked.expr.node, _DEFERRED_EXECUTION_TYPES)
        if function is None:
            self.select_dependent_specs(tracked.expr.source.path)
        elif function.type == "public_field_definition":
            self.storage.bind_definition(
                tracked.push_keys(RETURN_VALUE_KEY), find_enclosing_node(function, CLASS_TYPES)
            )
        elif fixture := get_fixture_name(function):
            self._handle_fixture(tracked, fixture, function)
        else:
            # A framework may call a decorated method, for example as a step definition.
            if get_node_type(function.prev_named_sibling) == "decorator":
                self.select_dependent_specs(tracked.expr.source.path)
            self.handle_return(tracked, function)

    def handle_untraceable_value(self, tracked: TrackedValue) -> None:
        self.select_dependent_specs(tracked.expr.source.path)

    def _handle_fixture(self, tracked: TrackedValue, name: str, function: Node) -> None:
        value = get_field(find_object_entry(function), "value")
        is_automatic = value is not None and value.type == "array" and "auto" in get_node_text(get_children(value)[-1])
        if name in BUILT_IN_FIXTURES or is_automatic or not (consumers := self.accesses.find_fixture_consumers(name)):
            self.select_dependent_specs(tracked.expr.source.path)
            return
        for consumer in consumers:
            self.enqueue_value(tracked.with_expr(consumer))

    def handle_external_call(self, tracked: TrackedValue, call: Node) -> None:
        declaration = tracked.expr.with_node(call)
        kind = get_declaration_kind(self.evaluator, declaration)
        scope = find_enclosing_declaration(self.evaluator, declaration, "suite") if kind == "hook" else declaration
        if kind is None or scope is None or not self._is_declared_directly(scope):
            super().handle_external_call(tracked, call)
        elif kind != "test" and self._calls_helpers(scope):
            self._specs.add(scope.source.path)
        else:
            tests = [scope] if kind == "test" else find_test_calls(self.evaluator, scope.source, scope.node)
            self._tests.update(SourceLocation(test.source.path, test.location.line) for test in tests)

    def _calls_helpers(self, suite: Expr) -> bool:
        """Return whether `suite` calls a function that may declare more tests."""
        statements = get_children(get_field(unwrap_expression(get_arguments(suite.node)[-1]), "body"))
        calls = (get_children(statement)[0] for statement in statements if statement.type == "expression_statement")
        return any(
            not get_declaration_kind(self.evaluator, suite.with_node(call))
            and get_method_name(call) not in ("use", "configure")
            for call in calls
        )

    def _is_declared_directly(self, declaration: Expr) -> bool:
        """Return False if `declaration` is inside a helper function, or in a file that another file imports."""
        for call in (
            find_receiving_call(node) for node in iter_ancestors(declaration.node) if node.type in FUNCTION_TYPES
        ):
            is_loop = call is not None and get_method_name(call) in ELEMENT_CALLBACKS
            if not is_loop and (call is None or not get_declaration_kind(self.evaluator, declaration.with_node(call))):
                return False
        return not self.imports.is_imported(declaration.source.path)

    def select_dependent_specs(self, path: str) -> None:
        """Select every spec that loads `path`, or the whole suite if a support or step file loads it."""
        if path in self._visited_paths:
            return
        self._visited_paths.add(path)
        fixture_loaders = self._find_fixture_loaders(path)
        for loader in fixture_loaders:
            self.select_dependent_specs(loader)
        if fixture_loaders and not self.imports.is_imported(path):
            return
        dependents = self.imports.find_dependents([path])
        specs = set(filter(self._is_spec, dependents))
        has_support_importer = not all(map(self.imports.is_imported, dependents - specs))
        if not specs or has_support_importer:
            self.select_all()
        self._select_generated_specs()
        self._specs |= specs

    def _is_spec(self, path: str) -> bool:
        if is_spec_path(path):
            return True
        source = None if self.imports.is_imported(path) else self.evaluator.modules.load_source(path)
        return source is not None and bool(find_test_calls(self.evaluator, source))
