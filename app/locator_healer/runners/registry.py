"""The supported test frameworks, and every way to detect which one a project uses."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from locator_healer.core.locations import Framework, Language
from locator_healer.runners.adapter import ActionStep, FrameworkAdapter
from locator_healer.runners.cypress.adapter import CypressAdapter
from locator_healer.runners.playwright.adapter import PlaywrightAdapter
lazy from locator_healer.logs.model import Failure
lazy from locator_healer.runners.configs import find_config, find_package_directory
lazy from locator_healer.runners.manifest import read_package_manifest
lazy from locator_healer.runners.project import Project
lazy from locator_healer.source.files import DirectoryFiles

ADAPTERS: tuple[FrameworkAdapter, ...] = (PlaywrightAdapter(), CypressAdapter())
"""In order of precedence: the earlier adapter wins a tie, and the first is the default."""


def get_adapter(framework: Framework, language: Language = "javascript") -> FrameworkAdapter:
    """Return the adapter for `framework` and `language`, or else the first one for `framework`."""
    adapters = (adapter for adapter in ADAPTERS if adapter.framework == framework)
    return min(adapters, key=lambda adapter: adapter.language != language)


def format_run_commands() -> str:
    return " or ".join(f"`{adapter.run_command}`" for adapter in ADAPTERS)


def format_config_names() -> str:
    return " or ".join(adapter.config_stem for adapter in ADAPTERS)


def get_failure_adapter(failure: Failure) -> FrameworkAdapter:
    return get_adapter(failure.framework, failure.language)


def select_most_common(adapters: Iterable[FrameworkAdapter]) -> FrameworkAdapter:
    counts = Counter(adapters)
    return max(ADAPTERS, key=lambda adapter: counts[adapter])


def detect_from_failures(failures: Iterable[Failure]) -> FrameworkAdapter:
    """Return the adapter that most of `failures` belong to."""
    return select_most_common(map(get_failure_adapter, failures))


def detect_from_command(command_text: str) -> FrameworkAdapter | None:
    """Return the adapter whose run command occurs first in `command_text`, or None if there is none."""
    offsets = {
        adapter: offset for adapter in ADAPTERS if (offset := adapter.find_run_command(command_text)) is not None
    }
    return min(offsets, key=lambda adapter: offsets[adapter], default=None)


def detect_from_action_step(step: Mapping[str, Any]) -> tuple[FrameworkAdapter, ActionStep] | None:
    """Return the adapter whose GitHub Action runs the tests in the workflow `step` and the parsed step, or None."""
    for adapter in ADAPTERS:
        if action_step := adapter.parse_action_step(step):
            return adapter, action_step
    return None


def detect_from_config_files(root: Path) -> tuple[FrameworkAdapter, Path] | None:
    """Return the adapter of the outermost config file under `root` and the directory of its package, or None."""
    paths = [root / path for path in DirectoryFiles(root).list_paths()]
    configs = {path: adapter for adapter in ADAPTERS for path in sorted(paths) if path.stem == adapter.config_stem}
    config = min(configs, key=lambda path: len(path.parts), default=None)
    return (configs[config], find_package_directory(config, root)) if config else None


def detect_for_test_command(project: Project, command_text: str) -> FrameworkAdapter:
    """Return the adapter for `command_text`, which is known to run tests but may be a wrapper script.

    The evidence, strongest first, is a run command, the name of an executable, a config file and a dependency.
    """
    if detected_adapter := detect_from_command(command_text):
        return detected_adapter
    for adapter in ADAPTERS:
        if adapter.executable in command_text:
            return adapter
    for adapter in ADAPTERS:
        if find_config(project, adapter.config_patterns, ()):
            return adapter
    manifest = read_package_manifest(project.working_directory)
    dependencies = {*(manifest.get("dependencies") or ()), *(manifest.get("devDependencies") or ())}
    return select_most_common(adapter for adapter in ADAPTERS if adapter.support.package in dependencies)
