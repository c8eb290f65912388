"""The facade over the static analysis of a JavaScript or TypeScript test suite."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from threading import RLock

from locator_healer.core.locations import RunSelection, SourceLocation, TextEdit
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.locators.model import ChainLink, Dialect, Locator
from locator_healer.source.files import SourceFiles
from locator_healer.source.javascript.call_stack import CallStackResolver
from locator_healer.source.javascript.editing.rewrite import compute_rewrite
from locator_healer.source.javascript.frameworks.registry import FRAMEWORKS
from locator_healer.source.javascript.import_graph import ImportGraph
from locator_healer.source.javascript.modules import ModuleLoader
from locator_healer.source.javascript.name_hints import find_definition_names, find_test_texts
from locator_healer.source.javascript.occurrences import (
    build_links,
    find_call_occurrences,
    find_candidate_literals,
    find_locator_calls,
)
from locator_healer.source.javascript.resolved_calls import get_method_and_arguments
from locator_healer.source.javascript.specs import build_declared_test, find_test_calls
from locator_healer.source.javascript.syntax import STRING_TYPES, find_invoking_call, iter_ancestors
from locator_healer.source.javascript.usages.accesses import AccessIndex
from locator_healer.source.javascript.usages.dynamic_imports import find_dynamic_imports
from locator_healer.source.javascript.usages.selection import SelectionFlow
from locator_healer.source.javascript.usages.steps import find_step_chains, has_selector_argument
from locator_healer.source.javascript.usages.tracked_values import TrackedValue, TrackedValueKind
from locator_healer.source.javascript.usages.usage_flow import UsageFlow
from locator_healer.source.javascript.values import Expr
from locator_healer.source.protocol import (
    DeclaredTest,
    LocatorOccurrence,
    LocatorRewrite,
    NameHints,
    UneditableLocator,
    UsageSummary,
)

_VALUE_TYPES = STRING_TYPES | {"regex", "number", "identifier", "object", "true", "false"}


class JavaScriptCodebase:
    """Implements `Codebase`. One lock serializes all queries, because they share caches."""

    def __init__(self, files: SourceFiles, dialect: Dialect) -> None:
        self._dialect = dialect
        self._modules = ModuleLoader(files)
        self._framework = FRAMEWORKS[dialect.framework]
        self._evaluator = self._framework.create_evaluator(self._modules)
        self._imports = ImportGraph(self._modules, self._framework.conventions)
        self._accesses = AccessIndex(self._evaluator, self._imports)
        self._lock = RLock()

    def rewrite_locator(self, links: Sequence[ChainLink], new: Locator) -> LocatorRewrite | UneditableLocator:
        with self._lock:
            rewrite = compute_rewrite(self._evaluator, self._dialect, links, new)
            if not isinstance(rewrite, LocatorRewrite) or not rewrite.is_token_only:
                return rewrite
            for text_edit in rewrite.text_edits:
                if self._imports.is_used_by_application(text_edit.file):
                    message = f"The locator is defined in {text_edit.file}, which the application uses too."
                    return UneditableLocator(message, rewrite.location)
            if data_usages := self._trace_edits(rewrite.text_edits, text_only=True).data_usages:
                location = data_usages[0].location
                message = f"The string is also used at {location}, where it is no locator, so it cannot be changed."
                return UneditableLocator(message, rewrite.location)
            return rewrite

    def find_usages(self, text_edits: Iterable[TextEdit], observed_specs: Iterable[str] = ()) -> UsageSummary:
        with self._lock:
            text_edits = list(text_edits)
            flow = self._trace_edits(text_edits)
            selection_flow = SelectionFlow(self._accesses)
            selection_flow.propagate_values(TrackedValue(sink.expr, TrackedValueKind.EXECUTION) for sink in flow.sinks)
            if not (flow.sinks and flow.is_complete):
                for text_edit in text_edits:
                    selection_flow.select_dependent_specs(text_edit.file)
            if exporting_files := flow.storage.exporting_files | selection_flow.storage.exporting_files:
                selection_flow.select_unknown_importers(exporting_files, self._dynamic_imports)
            selection = selection_flow.selection
            if set(observed_specs) - selection.specs - {location.file for location in selection.tests}:
                selection_flow.select_all()
            asserting_kinds = (UsageKind.ASSERTION, UsageKind.WAIT)
            assertions = [sink for sink in flow.sinks if sink.usage_kind in asserting_kinds or sink.guards_assertion]
            return UsageSummary(
                tuple(sorted({sink.expr.location for sink in assertions})),
                tuple(sorted({sink.expr.location for sink in flow.sinks if sink.usage_kind is UsageKind.ABSENCE})),
                selection_flow.selection,
                frozenset(call.location for call in flow.locator_calls),
            )

    @cached_property
    def _dynamic_imports(self) -> list[tuple[str, str]]:
        return list(find_dynamic_imports(self._evaluator, self._imports.suite_paths))

    def is_inside_locator(self, text_edit: TextEdit) -> bool:
        with self._lock:
            return bool(self._trace_edits([text_edit], text_only=True).locator_calls)

    def get_usage_kind(self, stack: Sequence[SourceLocation]) -> UsageKind:
        with self._lock:
            flow = self._create_flow()
            calls = self._find_calls(stack)
            steps = [
                call
                for call in calls
                if get_method_and_arguments(call.node)[0] not in self._dialect.api.locator_methods
            ]
            for call in steps or calls:
                flow.start_from_call(call)
            flow.propagate_values()
            return flow.strictest_usage_kind

    def get_name_hints(self, links: Sequence[ChainLink], stack: Sequence[SourceLocation]) -> NameHints:
        with self._lock:
            last_calls = (call for link in links[-1:] for call in self._find_calls(link.stack, link.method)[:1])
            names = (name for call in last_calls for name in find_definition_names(call))
            frames = [call for location in stack for call in self._find_calls([location])[:1]]
            test_texts = find_test_texts(self._evaluator, frames)
            return NameHints(tuple(dict.fromkeys(filter(None, names))), tuple(dict.fromkeys(test_texts)))

    def list_occurrences(self, file: str) -> list[LocatorOccurrence]:
        with self._lock:
            source = self._modules.load_source(file)
            calls = find_locator_calls(self._evaluator, source) if source else ()
            return [
                occurrence
                for call in calls
                for occurrence in find_call_occurrences(self._evaluator, call, self._find_usage_kind)
            ]

    def list_test_files(self) -> list[str]:
        with self._lock:
            return self._imports.test_code_paths

    def select_dependent_specs(self, files: Iterable[str]) -> RunSelection:
        with self._lock:
            selection_flow = SelectionFlow(self._accesses)
            for file in files:
                selection_flow.select_dependent_specs(file)
            return selection_flow.selection

    def find_occurrences(self, locator: Locator) -> list[LocatorOccurrence]:
        with self._lock:
            flow = self._create_flow()
            flow.propagate_values(
                TrackedValue(literal, TrackedValueKind.TEXT)
                for literal in find_candidate_literals(self._imports, locator, self._dialect)
            )

            def list_call_occurrences(call: Expr) -> list[LocatorOccurrence]:
                return [*find_call_occurrences(self._evaluator, call, self._find_usage_kind)]

            def is_fully_known(call: Expr) -> bool:
                return all(occurrence.is_exact for occurrence in list_call_occurrences(call))

            occurrences = (
                occurrence
                for call in flow.locator_calls
                for context in flow.expand_call_contexts(call, is_fully_known)
                for occurrence in list_call_occurrences(context)
            )
            matches = {
                occurrence.links: occurrence
                for occurrence in occurrences
                if occurrence.is_exact and occurrence.locator == locator
            }
            return sorted(matches.values(), key=lambda occurrence: occurrence.links[-1].stack)

    def list_tests(self, spec: str) -> list[DeclaredTest]:
        with self._lock:
            source = self._modules.load_source(spec)
            calls = find_test_calls(self._evaluator, source) if source else []
            return [build_declared_test(self._evaluator, call) for call in calls]

    def find_links(self, stack: Sequence[SourceLocation], locator: Locator) -> tuple[ChainLink, ...] | None:
        with self._lock:
            chains = (chain for call in self._find_calls(stack) for chain in find_step_chains(self._evaluator, call))
            candidates = {build_links(self._evaluator, chain, locator.steps, self._dialect) for chain in chains}
            candidates.discard(None)
            return candidates.pop() if len(candidates) == 1 else None

    def _find_calls(self, stack: Sequence[SourceLocation], method: str = "") -> list[Expr]:
        return CallStackResolver(self._evaluator, stack).find_innermost_calls(
            lambda call: method in ("", get_method_and_arguments(call)[0])
        )

    def _find_usage_kind(self, call: Expr) -> UsageKind:
        with self._lock:
            flow = self._create_flow()
            flow.start_from_call(call)
            flow.propagate_values()
            return flow.strictest_usage_kind

    def _create_flow(self, *, text_only: bool = False) -> UsageFlow:
        return self._framework.usage_flow_class(self._accesses, text_only=text_only)

    def _trace_edits(self, text_edits: Iterable[TextEdit], *, text_only: bool = False) -> UsageFlow:
        flow = self._create_flow(text_only=text_only)
        for expr in self._find_edited_expressions(text_edits):
            if has_selector_argument(self._evaluator, expr):
                flow.start_from_call(expr)
            else:
                kind = TrackedValueKind.LOCATOR if expr.node.type == "call_expression" else TrackedValueKind.TEXT
                flow.enqueue_value(TrackedValue(expr, kind))
        flow.propagate_values()
        return flow

    def _find_edited_expressions(self, text_edits: Iterable[TextEdit]) -> Iterator[Expr]:
        """Yield the smallest expression that contains each of `text_edits`."""
        for text_edit in text_edits:
            if source := self._modules.load_source(text_edit.file):
                node = source.find_covering_node(text_edit.start, text_edit.end)
                for ancestor in (node, *iter_ancestors(node)):
                    if ancestor.type in _VALUE_TYPES or (
                        ancestor.type.endswith("_expression") and not find_invoking_call(ancestor)
                    ):
                        yield Expr(source, ancestor)
                        break
