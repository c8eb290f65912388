"""The interface that separates the Action, which runs the tests, from the App, which must not."""

from typing import Protocol

from locator_healer.automation.run_inputs import RunInputs
from locator_healer.repair.context import HealResult


class RunAnalyzer(Protocol):
    """An implementation must be picklable, because `analyze_flakes` runs in a child process."""

    timeout_setting: str
    """The name of the setting that raises `get_flaky_timeout`."""

    def heal_failures(self, inputs: RunInputs) -> HealResult:
        """Heal `inputs.failure_logs`, with the application's diff since `inputs.base` as evidence."""

    def analyze_flakes(self, inputs: RunInputs) -> HealResult: ...

    def get_flaky_timeout(self) -> float:
        """Return the seconds after which a flaky analysis that starts now is killed."""
