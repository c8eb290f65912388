"""Builds the command and the environment that start the project's own Cypress with the probe preloaded."""

import socket
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from locator_healer.core.errors import InputError
from locator_healer.locators.frameworks import LOCATOR_APIS
from locator_healer.logs.model import Failure
from locator_healer.runners.configs import find_config, find_package_directory
from locator_healer.runners.cypress import CONFIG_PATTERNS, probe, steps
from locator_healer.runners.cypress.payloads import CypressOptions
from locator_healer.runners.probe_inputs import ProbeRun, create_probe_config, install_node_probe
from locator_healer.runners.probe_messages import ProbeConfig
from locator_healer.runners.project import Project
lazy from locator_healer.browser.chromium import find_installed_chromium

_BROWSER_PROBE_NAME = "probe.js"
_BROWSER_ARGUMENTS = ("--disable-background-networking", "--disable-component-update", "--disable-domain-reliability")


def _find_free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


@dataclass(frozen=True, slots=True)
class CypressCommand:
    command: Sequence[str] | str
    working_directory: Path
    suite_directory: Path
    """The package directory that contains the specs."""


def find_cypress_command(project: Project, failures: Sequence[Failure]) -> CypressCommand:
    config_path = find_config(project, CONFIG_PATTERNS, failures)
    package_directory = find_package_directory(config_path, project.root) if config_path else project.working_directory
    if project.test_command:
        return CypressCommand(project.test_command, project.working_directory, package_directory)
    if config_path is None:
        raise InputError(
            f"No cypress.config file was found in {project.root}. Run this command in a project that uses "
            "Cypress 12 or newer, or pass --test-command."
        )
    cypress_root = _find_cypress_root(config_path.parent, package_directory)
    arguments = ["run", "--e2e", "--project", str(cypress_root), "--config-file", str(config_path)]
    for directory in (package_directory, *package_directory.parents):
        if (program := directory / "node_modules" / "cypress" / "bin" / "cypress").exists():
            return CypressCommand(["node", str(program), *arguments], package_directory, package_directory)
        if (directory / ".pnp.cjs").exists():
            return CypressCommand(["yarn", "cypress", *arguments], package_directory, package_directory)
    raise InputError(
        f"Cypress is not installed in {package_directory}. Install the project's dependencies (`npm ci`), "
        "run this command in the project under test, or pass --test-command."
    )


def _find_cypress_root(config_directory: Path, package_directory: Path) -> Path:
    """A config file is either at the root of its Cypress project, or in a directory that holds only config files."""
    if not (package_directory / "cypress").is_dir() or (config_directory / "cypress").is_dir():
        return config_directory
    return config_directory if any(config_directory.glob("**/*.cy.*")) else package_directory


def select_browser(failures: Sequence[Failure]) -> str:
    """Return the installed Chromium if the failed run used a Chromium-based browser, and otherwise `electron`."""
    if any(failure.browser in ("chrome", "chromium", "custom", "edge") for failure in failures):
        return find_installed_chromium() or "electron"
    return "electron"


def build_run_variables(temp_directory: Path) -> dict[str, str]:
    """Return the environment variables for a run that the healer starts."""
    # The probe overrides these directories too. The variables also protect them if the probe fails to load.
    overrides = _build_config_overrides(temp_directory)
    return {
        **{f"CYPRESS_{name}": str(value) for name, value in overrides.items() if name.endswith("Folder")},
        "CYPRESS_NO_COMMAND_LOG": "1",  # Rendering the command log is a large part of a test's duration.
        "CYPRESS_CRASH_REPORTS": "0",
    }


def _build_config_overrides(temp_directory: Path) -> dict[str, str | int]:
    """Cypress empties its screenshot and video directories at startup, so they must not be the user's."""
    return {
        "screenshotsFolder": str(temp_directory / "screenshots"),
        "videosFolder": str(temp_directory / "videos"),
        "screenshotOnRunFailure": False,
        "video": False,
        "retries": 0,
        "reporter": "dot",
    }


def create_cypress_config(
    project: Project, run: ProbeRun, temp_directory: Path, specs: Collection[str] = (), browser: str = "electron"
) -> ProbeConfig:
    options = CypressOptions(
        specs=tuple(project.root / spec for spec in sorted(specs)),
        browser=browser,
        browser_arguments=_BROWSER_ARGUMENTS,
        browser_probe_path=temp_directory / _BROWSER_PROBE_NAME,
        devtools_port=_find_free_port(),
        config_overrides=_build_config_overrides(temp_directory),
        locator_commands=LOCATOR_APIS["cypress"].locator_methods,
        action_commands=steps.ACTION_COMMANDS | steps.NAVIGATION_COMMANDS,
        typing_commands=steps.TYPING_COMMANDS,
    )
    return create_probe_config(project, run, temp_directory, options)


def install_probe(environment: Mapping[str, str], config: ProbeConfig, bridge_url: str) -> dict[str, str]:
    """Write the probe's files, and return `environment` with the variables that load them."""
    config = config.model_copy(update={"bridge_url": bridge_url})
    (config.temp_directory / _BROWSER_PROBE_NAME).write_text(probe.build_probe_script(config))
    return install_node_probe(environment, config, probe.PRELOAD_SCRIPT)
