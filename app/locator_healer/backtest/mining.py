"""Finds the locator changes of each commit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from tree_sitter import Node

from locator_healer.backtest.git_history import GitCommit, GitCommitFiles, GitHistory, ModifiedFile
from locator_healer.backtest.pairing import LocatorSpan, find_changed_pairs
from locator_healer.core.locations import Framework, TextEdit
from locator_healer.locators.frameworks import ALL_SELECTOR_METHODS, LOCATOR_APIS
from locator_healer.locators.model import Dialect
from locator_healer.source.javascript.framework_methods import FRAMEWORK_METHODS
from locator_healer.source.javascript.frameworks.playwright_methods import VALUE_ARGUMENT_METHODS
from locator_healer.source.javascript.frameworks.registry import detect_script_framework
from locator_healer.source.javascript.import_graph import is_test_code_path
from locator_healer.source.javascript.syntax import (
    ParsedFile,
    find_receiving_call,
    get_arguments,
    get_member_path,
    get_method_name,
    get_node_text,
    get_node_type,
    get_receiver,
)
from locator_healer.source.javascript.usages.assertions import is_assertion
from locator_healer.source.protocol import Codebase
from locator_healer.source.registry import create_codebase
from locator_healer.source.text_edits import create_text_edit

_NON_SELECTOR_METHODS = FRAMEWORK_METHODS | {
    "test", "it", "describe", "context", "step", "goto", "require", "route", "skip",
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class LocatorChange:
    commit: GitCommit
    framework: Framework
    revert_edit: TextEdit
    """Restores the old locator in the commit's file."""


def find_locator_changes(
    history: GitHistory, commit: GitCommit, modified_files: Iterable[ModifiedFile]
) -> list[LocatorChange]:
    files = GitCommitFiles(history, commit.hash)

    @cache
    def get_codebase(framework: Framework) -> Codebase:
        return create_codebase(files, Dialect(framework))

    changes = []
    for file in modified_files:
        content = history.read_blob(file.new_blob) or b""
        file_framework = detect_script_framework(content)
        if file_framework is None and not is_test_code_path(file.path):
            continue
        for span, revert_edit in _create_revert_edits(
            ParsedFile(file.path, history.read_blob(file.old_blob) or b""), ParsedFile(file.path, content)
        ):
            is_locator = _is_locator_by_syntax(span) if file_framework else None
            if is_locator is False:
                continue
            for framework in [file_framework] if file_framework else LOCATOR_APIS:
                # A constant, a helper's argument or a fixture's entry counts if it flows into a locator.
                if is_locator or get_codebase(framework).is_inside_locator(revert_edit):
                    changes.append(LocatorChange(commit, framework, revert_edit))
                    break
    return sorted(changes, key=lambda change: change.revert_edit)


def _create_revert_edits(old: ParsedFile, new: ParsedFile) -> Iterator[tuple[LocatorSpan, TextEdit]]:
    for old_span, new_span in find_changed_pairs(old, new):
        try:
            yield (
                new_span,
                create_text_edit(
                    new, new_span.start, new_span.end, old.content[old_span.start : old_span.end].decode()
                ),
            )
        except UnicodeError:
            continue


def _is_locator_by_syntax(span: LocatorSpan) -> bool | None:
    """Return whether `span` is a locator, or None if only data-flow analysis can tell."""
    node = span.nodes[0]
    if not span.is_text:
        may_be_array_method = {get_method_name(call_node) for call_node in span.nodes[:-1]} <= {
            "find",
            "filter",
            "not",
            "children",
        }
        return not may_be_array_method or get_member_path(node)[0] in ("cy", "this")
    if get_node_type(node.parent) in ("import_statement", "export_statement", "literal_type"):
        return None if get_node_type(node.parent) == "export_statement" else False
    call = find_receiving_call(node) or _find_call_with_option(node)
    if call is None or call.type != "call_expression":
        return None
    method, arguments = get_method_name(call), get_arguments(call)
    if method in ALL_SELECTOR_METHODS and arguments[0] == node and get_member_path(call)[0] != "cy":
        if method not in VALUE_ARGUMENT_METHODS or len(arguments) > 1:
            return True if get_node_text(get_receiver(call)).lower().endswith(("page", "frame")) else None
        return False
    is_own_wrapper = get_member_path(call)[0] == "this" and len(get_member_path(call)) == 2
    return False if is_assertion(call) or (method in _NON_SELECTOR_METHODS and not is_own_wrapper) else None


def _find_call_with_option(value: Node) -> Node | None:
    pair = value.parent
    return find_receiving_call(pair.parent) if pair and pair.type == "pair" and pair.parent else None
