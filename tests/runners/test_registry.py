"""Framework detection, and the cost and extensibility of the adapter registry."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from locator_healer.core.errors import InputError
from locator_healer.logs.model import Failure
from locator_healer.runners import registry
from locator_healer.runners.manifest import expand_package_scripts
from locator_healer.runners.playwright.adapter import PlaywrightAdapter
from locator_healer.runners.project import Project
from tests.support.projects import write_files


def create_failure(framework):
    return Failure(framework, "pays", "e2e/pay.spec.ts", 1, None, None, "not_found")


@pytest.mark.parametrize(
    ("frameworks", "expected"),
    [
        ((), "playwright"),
        (("cypress",), "cypress"),
        (("cypress", "playwright"), "playwright"),
        (("playwright", "cypress", "cypress"), "cypress"),
    ],
)
def test_detection_from_failures(frameworks, expected):
    assert registry.detect_from_failures(map(create_failure, frameworks)).framework == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("npx playwright  test --shard 1/2", "playwright"),
        ("yarn cypress run --spec playwright-parity.cy.js", "cypress"),
        ("cypress run && playwright test", "cypress"),
        ("npx playwright install", None),
        ("mycypress run", None),
    ],
)
def test_detection_from_a_command(command, expected):
    adapter = registry.detect_from_command(command)
    assert (adapter.framework if adapter else None) == expected


@pytest.mark.parametrize(
    ("paths", "expected_framework", "expected_package"),
    [
        (["cypress.config.js", "web/playwright.config.ts"], "cypress", "."),
        (["cypress.config.js", "playwright.config.ts"], "playwright", "."),
        (["web/package.json", "web/e2e/playwright.config.ts"], "playwright", "web"),
    ],
)
def test_detection_from_config_files(tmp_path, paths, expected_framework, expected_package):
    assert registry.detect_from_config_files(tmp_path) is None
    write_files(tmp_path, dict.fromkeys(paths, "{}"))
    adapter, package_directory = registry.detect_from_config_files(tmp_path)
    assert (adapter.framework, package_directory) == (expected_framework, tmp_path / expected_package)


@pytest.mark.parametrize(
    ("command", "files", "expected"),
    [
        ("npx cypress run", {"playwright.config.ts": ""}, "cypress"),
        ("node run-cypress.js", {"playwright.config.ts": ""}, "cypress"),
        ("./e2e.sh", {"cypress.config.js": ""}, "cypress"),
        ("./e2e.sh", {"cypress.config.js": "", "playwright.config.ts": ""}, "playwright"),
        ("./e2e.sh", {"package.json": '{"devDependencies": {"cypress": "14"}}'}, "cypress"),
        ("./e2e.sh", {}, "playwright"),
    ],
)
def test_detection_for_a_test_command(tmp_path, command, files, expected):
    write_files(tmp_path, files)
    assert registry.detect_for_test_command(Project(tmp_path, tmp_path), command).framework == expected


def test_package_scripts_are_expanded_transitively_and_once(tmp_path):
    scripts = {"test": "npm run e2e", "e2e": "cypress run || npm test", "other": "playwright test"}
    (tmp_path / "package.json").write_text(json.dumps({"scripts": scripts}), encoding="utf-8-sig")
    assert expand_package_scripts("npm test", tmp_path) == "npm test npm run e2e cypress run || npm test"


def test_an_invalid_manifest_is_an_input_error(tmp_path):
    (tmp_path / "package.json").write_text("{")
    with pytest.raises(InputError, match=r"not a valid package\.json"):
        expand_package_scripts("npm test", tmp_path)


def test_a_registered_adapter_receives_the_failures_and_commands_of_its_language(monkeypatch):
    class PytestAdapter(PlaywrightAdapter):
        language = "python"
        run_command = "pytest"

    javascript_failure = create_failure("playwright")
    python_failure = replace(javascript_failure, language="python")
    default_adapter, pytest_adapter = registry.ADAPTERS[0], PytestAdapter()
    assert registry.detect_from_failures([python_failure]) is default_adapter

    monkeypatch.setattr(registry, "ADAPTERS", (*registry.ADAPTERS, pytest_adapter))
    assert registry.detect_from_failures([python_failure]) is pytest_adapter
    assert registry.detect_from_failures([javascript_failure]) is default_adapter
    assert registry.detect_from_command("uv run pytest e2e") is pytest_adapter


def test_importing_the_registry_loads_no_runner_and_no_large_library():
    script = "import sys; import locator_healer.runners.registry; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "locator_healer.runners.cypress.adapter" in modules
    assert {"playwright", "pydantic", "tree_sitter", "rich"}.isdisjoint(modules)
    assert not [name for name in modules if name.endswith(".runner")]
