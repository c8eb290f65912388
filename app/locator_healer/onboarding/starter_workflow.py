"""Builds a workflow that runs the tests, for a repository that has none."""

from pathlib import Path

from locator_healer.core.errors import InputError
from locator_healer.onboarding.setup_steps import pin_action
from locator_healer.onboarding.workflow_discovery import WORKFLOWS_DIRECTORY, WorkflowFile, YamlMapping
from locator_healer.runners.manifest import read_package_manifest
from locator_healer.runners.registry import detect_from_config_files, format_config_names, format_run_commands

# The install command and the executable prefix, by lock file.
_PACKAGE_MANAGERS = {
    "pnpm-lock.yaml": ("corepack enable\npnpm install --frozen-lockfile\n", "pnpm exec"),
    "yarn.lock": ("corepack enable\nyarn install --frozen-lockfile\n", "yarn"),
    "package-lock.json": ("npm ci", "npx"),
}


def build_starter_workflow(root: Path, branch: str) -> WorkflowFile:
    detection = detect_from_config_files(root)
    if detection is None:
        raise InputError(
            f"No workflow in {WORKFLOWS_DIRECTORY} runs {format_run_commands()}, and there is no "
            f"{format_config_names()} file. Run `init` in the repository that contains the tests."
        )
    adapter, package_directory = detection
    lock_paths = (
        directory / name
        for directory in (package_directory, *package_directory.parents)
        if directory.is_relative_to(root)
        for name in _PACKAGE_MANAGERS
    )
    lock_path = next((lock_path for lock_path in lock_paths if lock_path.exists()), None)
    install_command, exec_prefix = _PACKAGE_MANAGERS[lock_path.name] if lock_path else ("npm install", "npx")

    def build_step(command: str, directory: Path = package_directory) -> YamlMapping:
        if directory == root:
            return {"run": command}
        return {"run": command, "working-directory": directory.relative_to(root).as_posix()}

    steps = [
        {"uses": pin_action("actions/checkout"), "with": {"persist-credentials": "false"}},
        {"uses": pin_action("actions/setup-node"), "with": {"node-version": "lts/*"}},
        build_step(install_command, lock_path.parent if lock_path else package_directory),
    ]
    steps += map(build_step, adapter.build_workflow_commands(exec_prefix, read_package_manifest(package_directory)))
    content = {
        "name": "E2E",
        "on": {"push": {"branches": [branch]}, "pull_request": {}},
        "permissions": {"contents": "read"},
        "jobs": {"e2e": {"runs-on": "ubuntu-latest", "timeout-minutes": "60", "steps": steps}},
    }
    return WorkflowFile(f"{WORKFLOWS_DIRECTORY}/e2e.yml", content)
