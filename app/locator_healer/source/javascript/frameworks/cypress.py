"""The conventions of Cypress, and the evaluation of its built-in and custom commands."""

import re
from collections.abc import Iterator
from typing import override

from locator_healer.source.javascript.conventions import find_command_definition
from locator_healer.source.javascript.frameworks.conventions import FrameworkConventions
from locator_healer.source.javascript.frameworks.cypress_methods import (
    CYPRESS_ACTION_COMMANDS,
    CYPRESS_COMMANDS,
    CYPRESS_SUBJECT_PRESERVING_COMMANDS,
)
from locator_healer.source.javascript.frameworks.protocol import FrameworkAnalysis
from locator_healer.source.javascript.interpreter import Interpreter
from locator_healer.source.javascript.modules import ModuleLoader
from locator_healer.source.javascript.syntax import FUNCTION_TYPES, get_arguments, get_method_name, get_receiver
from locator_healer.source.javascript.usages.cypress import CypressUsageFlow
from locator_healer.source.javascript.values import (
    UNKNOWN,
    AbstractValue,
    AbstractValues,
    Activation,
    ClassInstance,
    Expr,
    LocatorChain,
    SourceDefinition,
    UnknownValue,
)


class CypressInterpreter(Interpreter):
    def __init__(self, modules: ModuleLoader, conventions: FrameworkConventions) -> None:
        super().__init__(modules, conventions)
        self._custom_commands: dict[str, list[tuple[Expr, bool]]] = {}

    @override
    def resolve_custom_commands(self, call: Expr) -> list[tuple[Expr, Activation]]:
        name = get_method_name(call.node)
        receiver = get_receiver(call.node)
        if receiver is None or name in CYPRESS_COMMANDS:
            return []
        subject = call.with_node(receiver)
        if not any(isinstance(value, LocatorChain | UnknownValue) for value in self.evaluate_expression(subject)):
            return []
        arguments = tuple(map(call.with_node, get_arguments(call.node)))
        return [
            (function, Activation(function.node, call, (subject, *arguments) if takes_subject else arguments))
            for function, takes_subject in self.get_custom_commands(name)
        ]

    @override
    def get_custom_commands(self, name: str) -> list[tuple[Expr, bool]]:
        if name not in self._custom_commands:
            self._custom_commands[name] = list(self._find_custom_commands(name))
        return self._custom_commands[name]

    def _find_custom_commands(self, name: str) -> Iterator[tuple[Expr, bool]]:
        paths = set(self.modules.find_paths_containing("Commands")) & set(self.modules.find_paths_containing(name))
        for source in filter(None, map(self.modules.load_source, sorted(paths))):
            for node, takes_subject in filter(None, map(find_command_definition, source.find_tokens(name))):
                for value in self.evaluate_expression(Expr(source, node)):
                    if isinstance(value, SourceDefinition) and value.expr.node.type in FUNCTION_TYPES:
                        yield value.expr, takes_subject

    @override
    def evaluate_command(self, call: Expr, receivers: AbstractValues) -> list[AbstractValue]:
        method = get_method_name(call.node)
        arguments = [call.with_node(argument) for argument in get_arguments(call.node)]
        if method in CYPRESS_SUBJECT_PRESERVING_COMMANDS:
            return [*receivers]
        if not any(isinstance(receiver, LocatorChain) for receiver in receivers):
            return []
        if method == "fixture" and arguments:
            path = self.modules.resolve_fixture(self.evaluate_string(arguments[0]) or "", call.source.path)
            if source := self.modules.load_source(path):
                return self.evaluate_member([SourceDefinition(Expr(source, source.root))], "default")
            return [UNKNOWN]
        if method == "wrap" and arguments:
            return [
                value if isinstance(value, LocatorChain | SourceDefinition | ClassInstance) else LocatorChain()
                for value in self.evaluate_expression(arguments[0])
            ]
        return [LocatorChain()]


_CONVENTIONS = FrameworkConventions(
    name="cypress",
    code_pattern=re.compile(rb"cy(?<![\w$]cy)\s*\.\s*(?!js|ts)\w+\s*\(|Cypress\s*\.\w"),
    action_methods=CYPRESS_ACTION_COMMANDS,
    assertion_aliases=frozenset({"and"}),
    has_command_queue=True,
    has_fixture_files=True,
    support_directory="support/",
    runs_feature_files=True,
)
CYPRESS = FrameworkAnalysis(_CONVENTIONS, CypressInterpreter, CypressUsageFlow)
