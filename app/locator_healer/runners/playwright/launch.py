"""Starts the project's own Playwright with the probe preloaded."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from locator_healer.core.errors import InputError
from locator_healer.core.redaction.candidates import TYPED_PARAMETERS
from locator_healer.logs.model import Failure
from locator_healer.runners.bridge import Bridge
from locator_healer.runners.configs import find_config, find_package_directory
from locator_healer.runners.playwright import CONFIG_PATTERNS
from locator_healer.runners.playwright.events import PlaywrightEventLog
from locator_healer.runners.playwright.payloads import PlaywrightOptions
from locator_healer.runners.probe_inputs import ProbeRun, create_probe_config, install_node_probe
from locator_healer.runners.processes import create_temp_directory, run_captured, run_in_foreground
from locator_healer.runners.project import Project

_PRELOAD_SCRIPT = Path(__file__).parent / "js" / "preload.cjs"
_REPORTER_SCRIPT = Path(__file__).parent / "js" / "reporter.cjs"


class PlaywrightLauncher:
    def __init__(self, project: Project, failures: Sequence[Failure]) -> None:
        self._project = project
        self._config_path = find_config(project, CONFIG_PATTERNS, failures)
        self.package_directory = (
            find_package_directory(self._config_path, project.root) if self._config_path else project.working_directory
        )

    def run_playwright(
        self, run: ProbeRun, arguments: Sequence[str], deadline: float, bridge: Bridge | None = None
    ) -> PlaywrightEventLog:
        project = self._project
        command = project.test_command or self._build_default_command()
        working_directory = project.working_directory if project.test_command else self.package_directory
        with create_temp_directory() as temp_directory:
            # The last value of an option wins, so these override the test command's. Without the first two,
            # Playwright would delete the failed run's results and report.
            overrides = [f"--output={temp_directory / 'results'}", f"--reporter={_REPORTER_SCRIPT}"]
            overrides += ["--retries=0", "--shard=1/1", "--max-failures=0", "--trace=off"]
            environment = project.build_environment(working_directory)
            bridge_url = bridge.url if bridge else ""
            environment = _install_probe(
                environment, project, run, temp_directory, [*overrides, *arguments], bridge_url
            )
            abort = bridge.failed if bridge else None
            process_result = run_captured(command, working_directory, environment, temp_directory, deadline, abort)
            events = PlaywrightEventLog(temp_directory, project, process_result)
        if not events.timed_out and not events.is_probe_loaded:
            raise InputError(
                f"Playwright did not start. Check that `{project.test_command or 'npx playwright test'}` runs "
                f"the tests on this machine, outside any container. Output: {events.output_summary}"
            )
        return events

    def _build_default_command(self) -> list[str]:
        arguments = ["test", "--config", str(self._config_path)] if self._config_path else ["test"]
        for directory in (self.package_directory, *self.package_directory.parents):
            for package in ("@playwright/test", "playwright"):
                if (program := directory / "node_modules" / package / "cli.js").exists():
                    return ["node", str(program), *arguments]
            if (directory / ".pnp.cjs").exists():
                return ["yarn", "playwright", *arguments]
        raise InputError(
            f"@playwright/test is not installed in {self.package_directory}. Install the project's dependencies "
            "(`npm ci`), run this command in the project under test, or pass --test-command."
        )


def run_recording(project: Project, command: Sequence[str]) -> tuple[int, PlaywrightEventLog]:
    """Run the user's `command` with the probe's reporter added to theirs. Return its exit status and its events."""
    with create_temp_directory() as temp_directory:
        environment = {**os.environ, "PW_TEST_REPORTER": str(_REPORTER_SCRIPT)}
        environment = _install_probe(environment, project, ProbeRun("record"), temp_directory)
        exit_status = run_in_foreground(command, project.working_directory, environment)
        return exit_status, PlaywrightEventLog(temp_directory, project)


def _install_probe(
    environment: Mapping[str, str],
    project: Project,
    run: ProbeRun,
    temp_directory: Path,
    arguments: Sequence[str] = (),
    bridge_url: str = "",
) -> dict[str, str]:
    options = PlaywrightOptions(arguments=tuple(arguments), typed_parameters=TYPED_PARAMETERS)
    config = create_probe_config(project, run, temp_directory, options).model_copy(update={"bridge_url": bridge_url})
    return install_node_probe(environment, config, _PRELOAD_SCRIPT)
