"""Playwright Test as a `FrameworkAdapter`."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from locator_healer.core.errors import InputError
from locator_healer.core.locations import TestId
from locator_healer.runners.adapter import FrameworkAdapter
from locator_healer.runners.playwright import CONFIG_PATTERNS
lazy from locator_healer.browser.chromium import find_installed_chromium
lazy from locator_healer.core.settings import Settings
lazy from locator_healer.logs.model import Failure
lazy from locator_healer.runners.compatibility import RunnerSupport
lazy from locator_healer.runners.playwright.replay_calls import PlaywrightCallReader
lazy from locator_healer.runners.playwright.runner import PlaywrightRunner
lazy from locator_healer.runners.playwright.traced_suite import TracedSuite
lazy from locator_healer.runners.playwright.versions import PLAYWRIGHT
lazy from locator_healer.runners.processes import read_command_output
lazy from locator_healer.runners.project import Project
lazy from locator_healer.runners.protection.session import protect_checkout
lazy from locator_healer.source.files import SourceFiles
lazy from locator_healer.source.javascript.evaluator import ExpressionEvaluator
lazy from locator_healer.traces.index import TraceIndex

_PRINT_BUNDLED_CHROMIUM = "console.log(require('@playwright/test').chromium.executablePath())"
_BROWSER_OPTION = rb"(?m)^[^/\n]*\b(executablePath|channel)\b"


class PlaywrightAdapter(FrameworkAdapter):
    framework = "playwright"
    run_command = "playwright test"
    config_stem = "playwright.config"
    config_patterns = CONFIG_PATTERNS
    has_traces = True
    missing_trace_message = (
        "The run has no trace of this test: set `trace: 'retain-on-failure'` and upload `test-results`."
    )
    runs_single_tests = True
    can_start_server = True
    accepts_dialogs = False
    appends_to_base_url = False

    @property
    def support(self) -> RunnerSupport:
        return PLAYWRIGHT

    def build_workflow_commands(self, exec_prefix: str, manifest: Mapping[str, Any]) -> list[str]:
        return [f"{exec_prefix} playwright install --with-deps", f"{exec_prefix} {self.run_command}"]

    def check_runner(self, project: Project) -> str:
        with protect_checkout(project.root, "doctor"):
            attribute = PlaywrightRunner(project).dialect.test_id_attribute
        return f"Playwright starts and lists the tests. The test id attribute is `{attribute}`."

    def check_browser(self, package_directory: Path) -> str:
        configs = b"".join(config.read_bytes() for config in package_directory.glob(f"{self.config_stem}.*"))
        executable = None
        if re.search(_BROWSER_OPTION, configs):
            executable = os.environ.get("CHROMIUM_PATH") or find_installed_chromium()
        executable = executable or read_command_output(["node", "-e", _PRINT_BUNDLED_CHROMIUM], package_directory)
        if executable and (version := read_command_output([executable, "--version"], package_directory)):
            return version
        raise InputError("Chromium does not start. Run `npx playwright install --with-deps chromium`.")

    def create_runner(self, project: Project, failures: Sequence[Failure] = ()) -> PlaywrightRunner:
        return PlaywrightRunner(project, failures)

    def create_static_suite(self, files: SourceFiles, settings: Settings, trace_index: TraceIndex) -> TracedSuite:
        return TracedSuite(files, settings, trace_index)

    def create_call_reader(self, evaluator: ExpressionEvaluator, test: TestId) -> PlaywrightCallReader:
        return PlaywrightCallReader(evaluator, self.locator_api, test)
