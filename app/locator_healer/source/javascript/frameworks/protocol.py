"""What each framework's module provides."""

from dataclasses import dataclass

from locator_healer.source.javascript.frameworks.conventions import FrameworkConventions
from locator_healer.source.javascript.interpreter import Interpreter
from locator_healer.source.javascript.modules import ModuleLoader
from locator_healer.source.javascript.usages.usage_flow import UsageFlow


@dataclass(frozen=True, slots=True)
class FrameworkAnalysis:
    """A framework's `conventions`, and the subclasses that implement the semantics of its commands."""

    conventions: FrameworkConventions
    interpreter_class: type[Interpreter]
    usage_flow_class: type[UsageFlow]

    def create_evaluator(self, modules: ModuleLoader) -> Interpreter:
        return self.interpreter_class(modules, self.conventions)
