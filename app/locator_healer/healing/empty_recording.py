"""Explains why `record` has nothing to store."""

import re

from locator_healer.core.errors import InputError
from locator_healer.runners.compatibility import RunnerVersion
from locator_healer.runners.protocol import Recording
from locator_healer.runners.registry import ADAPTERS

_CONTAINER_OR_REMOTE = re.compile(r"(?<![\w.-])(docker(?:[ -]compose)?|podman|nerdctl|kubectl|ssh|vagrant|dagger)\s")
_ENVIRONMENT_FILTER = re.compile(r"(?<![\w.-])(sudo|turbo|bazel|env -i|NODE_OPTIONS=)(?![\w]*[./])")


def explain_empty_recording(recording: Recording, version: RunnerVersion, command_text: str) -> str:
    """`command_text` is the test command, followed by the package.json scripts that it names."""
    runner = version.support.name
    try:
        version.require_supported()
    except InputError as error:
        return str(error)
    if not recording.is_probe_loaded:
        return _explain_missing_probe(runner, command_text)
    if not recording.test_count:
        return f"{runner} started but ran no test (exit status {recording.exit_status}). Check its output above."
    if not recording.passed_count:
        return (
            f"No test passed (0 of {recording.test_count}), and only passing tests are recorded. "
            "Record on a commit where the tests pass."
        )
    cause = (
        f"No passing test used a locator that matched an element (passed: {recording.passed_count} of "
        f"{recording.test_count}). Record the tests that use the page."
    )
    return cause if version.is_tested else f"{cause} If these do, {version.describe_probe_failure()}"


def _explain_missing_probe(runner: str, command_text: str) -> str:
    if wrapper := _CONTAINER_OR_REMOTE.search(command_text):
        return (
            f"`{wrapper[1]}` runs the tests in a container or on another machine, where locator-healer cannot observe "
            "them. Run `locator-healer record` there, directly around the test runner's command."
        )
    if wrapper := _ENVIRONMENT_FILTER.search(command_text):
        return (
            f"`{wrapper[1]}` in the command drops NODE_OPTIONS or LOCATOR_HEALER_PLAN, which locator-healer sets to "
            f"observe {runner}. Pass both variables through, or record the test runner's own command."
        )
    other_commands = " or ".join(
        f"`-- npx {adapter.run_command}`" for adapter in ADAPTERS if adapter.support.name != runner
    )
    return (
        f"locator-healer expected {runner}, and saw no {runner} run start. If the command runs another supported "
        f"runner, name it: {other_commands}. If it is a wrapper, it must run the tests on this machine and keep "
        "NODE_OPTIONS and LOCATOR_HEALER_PLAN. Other test runners cannot be recorded."
    )
