"""Cypress as a `FrameworkAdapter`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from locator_healer.core.errors import InputError
from locator_healer.core.locations import TestId
from locator_healer.runners.adapter import ActionStep, FrameworkAdapter
from locator_healer.runners.cypress import CONFIG_PATTERNS
lazy from locator_healer.core.settings import Settings
lazy from locator_healer.logs.model import Failure
lazy from locator_healer.runners.compatibility import RunnerSupport
lazy from locator_healer.runners.cypress.launch import find_cypress_command
lazy from locator_healer.runners.cypress.replay_calls import CypressCallReader
lazy from locator_healer.runners.cypress.runner import CypressRunner
lazy from locator_healer.runners.cypress.suite import CypressSuite
lazy from locator_healer.runners.cypress.versions import CYPRESS
lazy from locator_healer.runners.processes import read_command_output
lazy from locator_healer.runners.project import Project
lazy from locator_healer.source.files import SourceFiles
lazy from locator_healer.source.javascript.evaluator import ExpressionEvaluator
lazy from locator_healer.traces.index import TraceIndex

_ACTION = "cypress-io/github-action"
_ACTION_SETUP_INPUTS = (
    "working-directory", "install", "install-command", "build", "start", "wait-on", "wait-on-timeout",
)  # fmt: skip


class CypressAdapter(FrameworkAdapter):
    framework = "cypress"
    run_command = "cypress run"
    config_stem = "cypress.config"
    config_patterns = CONFIG_PATTERNS
    has_traces = False
    missing_trace_message = "Cypress records no trace, so this test can only be healed on a preview."
    runs_single_tests = False  # it runs whole specs, and is slow to start
    can_start_server = False
    accepts_dialogs = True
    appends_to_base_url = True

    @property
    def support(self) -> RunnerSupport:
        return CYPRESS

    def parse_action_step(self, step: Mapping[str, Any]) -> ActionStep | None:
        inputs = step.get("with") or {}
        if not step.get("uses", "").startswith(_ACTION) or inputs.get("runTests") == "false":
            return None
        config_option = f" --config-file {inputs['config-file']}" if "config-file" in inputs else ""
        setup_inputs = {name: value for name, value in inputs.items() if name in _ACTION_SETUP_INPUTS}
        return ActionStep(
            working_directory=inputs.get("working-directory", "."),
            command=inputs.get("command", f"npx {self.run_command}{config_option}"),
            setup_inputs={**setup_inputs, "runTests": "false"},
        )

    def build_workflow_commands(self, exec_prefix: str, manifest: Mapping[str, Any]) -> list[str]:
        server_commands = ["npm start &"] if "start" in manifest.get("scripts", {}) else []
        return [*server_commands, f"{exec_prefix} {self.run_command}"]

    def check_runner(self, project: Project) -> str:
        suite_directory = find_cypress_command(project, ()).suite_directory
        if read_command_output(["npx", "--no", "cypress", "verify"], suite_directory) is None:
            raise InputError("Cypress does not start. Run `npx cypress install`, then `npx cypress verify`.")
        return "Cypress starts."

    def check_browser(self, package_directory: Path) -> str:
        return "Cypress includes its own browser."

    def create_runner(self, project: Project, failures: Sequence[Failure] = ()) -> CypressRunner:
        return CypressRunner(project, failures)

    def create_static_suite(self, files: SourceFiles, settings: Settings, trace_index: TraceIndex) -> CypressSuite:
        return CypressSuite(files, settings)

    def create_call_reader(self, evaluator: ExpressionEvaluator, test: TestId) -> CypressCallReader:
        return CypressCallReader(evaluator, self.locator_api, test)
