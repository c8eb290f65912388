"""The interface through which the rest of the program uses a test framework.

An adapter's module imports its runner lazily, so that importing the registry loads neither a runner nor a browser.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from locator_healer.core.locations import Framework, Language, TestId
lazy from locator_healer.core.settings import Settings
lazy from locator_healer.locators.api import LocatorApi
lazy from locator_healer.locators.frameworks import LOCATOR_APIS
lazy from locator_healer.locators.model import Dialect
lazy from locator_healer.logs.model import Failure
lazy from locator_healer.runners.compatibility import RunnerSupport
lazy from locator_healer.runners.project import Project
lazy from locator_healer.runners.protocol import ProjectRunner, UnreachableTest
lazy from locator_healer.runners.replay.calls import CallReader
lazy from locator_healer.source.files import SourceFiles
lazy from locator_healer.source.javascript.evaluator import ExpressionEvaluator
lazy from locator_healer.traces.index import TraceIndex


class ActionStep(NamedTuple):
    """A workflow step that runs the tests through the framework's own GitHub Action."""

    working_directory: str
    command: str
    """The equivalent shell command."""
    setup_inputs: Mapping[str, Any]
    """The inputs with which the action installs and starts everything, but runs no test."""


class StaticSuite(Protocol):
    """What the source files and the artifacts reveal about a suite, without running any of its code."""

    @property
    def dialect(self) -> Dialect: ...

    def identify_test(self, failure: Failure) -> TestId | UnreachableTest: ...


class FrameworkAdapter(ABC):
    framework: Framework
    """The locator API that the tests use, and the value of `framework` in failures and reports."""
    language: Language = "javascript"
    """Distinguishes adapters that share a `framework`."""

    run_command: str
    """The executable and subcommand that run the tests, without a package manager's prefix."""
    config_stem: str
    """The default name of the config file, without its extension."""
    config_patterns: tuple[str, ...]
    """Globs for the names of config files, most conventional first."""

    has_traces: bool
    """Whether the runner can record Playwright traces."""
    missing_trace_message: str
    """Why a failed test has no trace, and what to do about it."""
    runs_single_tests: bool
    """Whether running one test is much cheaper than running its whole spec."""
    can_start_server: bool
    """Whether the runner's config can start the application's server."""

    accepts_dialogs: bool
    """Whether `alert` and `confirm` are accepted by default, rather than dismissed."""
    appends_to_base_url: bool
    """Whether a visited path such as `/cart` is appended to the base URL, rather than resolved against it."""

    @property
    @abstractmethod
    def support(self) -> RunnerSupport:
        """The runner's display name, package and supported versions."""

    @property
    def locator_api(self) -> LocatorApi:
        return LOCATOR_APIS[self.framework]

    @property
    def executable(self) -> str:
        return self.run_command.split()[0]

    def find_run_command(self, command_text: str) -> int | None:
        """Return the offset of `run_command` in `command_text`, or None if it does not occur."""
        words = r"\s+".join(map(re.escape, self.run_command.split()))
        match = re.search(rf"\b{words}\b", command_text)
        return match.start() if match else None

    def parse_action_step(self, step: Mapping[str, Any]) -> ActionStep | None:
        """Return None unless the workflow `step` runs the tests through the framework's own GitHub Action."""
        return None

    @abstractmethod
    def build_workflow_commands(self, exec_prefix: str, manifest: Mapping[str, Any]) -> list[str]:
        """Return the commands that run the tests in CI once the dependencies in `manifest` are installed.

        `exec_prefix` runs an executable of a package, as `npx` does.
        """

    @abstractmethod
    def check_runner(self, project: Project) -> str:
        """Return a status line for `doctor`, or raise InputError if the runner does not start."""

    @abstractmethod
    def check_browser(self, package_directory: Path) -> str:
        """Return a status line for `doctor`, or raise InputError if the browser of the tests does not start."""

    @abstractmethod
    def create_runner(self, project: Project, failures: Sequence[Failure] = ()) -> ProjectRunner:
        """Return the project's own runner. In a monorepo, `failures` select the config."""

    @abstractmethod
    def create_static_suite(self, files: SourceFiles, settings: Settings, trace_index: TraceIndex) -> StaticSuite: ...

    @abstractmethod
    def create_call_reader(self, evaluator: ExpressionEvaluator, test: TestId) -> CallReader:
        """Return the translator from the API calls in the source of `test` to replay steps."""
