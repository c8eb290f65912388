"""The Action's `RunAnalyzer`: it runs the repository's tests in the checkout, and has no token."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from locator_healer.action import job
from locator_healer.automation.run_inputs import RunInputs
from locator_healer.automation.run_selection import RunBase
from locator_healer.core.errors import InputError
from locator_healer.core.git import Checkout
from locator_healer.core.settings import load_settings
from locator_healer.healing.application_source import read_app_diff
from locator_healer.healing.checkout_heal import HealOptions, heal_checkout
from locator_healer.repair.context import HealResult
from locator_healer.reporting.notes import prepend_notes
from locator_healer.reporting.terminal import show_progress
lazy from locator_healer.flaky.inputs import analyze_flakes_in_checkout

GRACE_SECONDS = 300
"""How long the flaky analysis may run past `time-budget-minutes`."""


class CheckoutAnalyzer:
    timeout_setting = "time-budget-minutes"

    def __init__(self) -> None:
        self._root = Checkout.discover(Path.cwd()).root

    def heal_failures(self, inputs: RunInputs) -> HealResult:
        base_ref, notes = self._resolve_base_ref(inputs.base) if inputs.base else (None, [])
        with show_progress() as report_progress:
            options = _build_options(inputs, inputs.failure_logs, report_progress)
            result = heal_checkout(replace(options, base_ref=base_ref))
        return replace(result, report=prepend_notes(result.report, notes))

    def analyze_flakes(self, inputs: RunInputs) -> HealResult:
        with show_progress() as report_progress:
            options = _build_options(inputs, inputs.flaky_logs, report_progress)
            return analyze_flakes_in_checkout(options)

    def get_flaky_timeout(self) -> float:
        return load_settings(self._root).time_budget_minutes * 60 + GRACE_SECONDS

    def _resolve_base_ref(self, base: RunBase) -> tuple[str | None, list[str]]:
        """Return the git ref of `base`, or None and a note if git cannot compare with it, as in a shallow checkout."""
        base_ref = "HEAD" + "^" * base.ancestor_depth if base.ancestor_depth else f"origin/{base.branches[0]}"
        try:
            read_app_diff(self._root, base_ref)
        except InputError:
            return None, [
                f"The application's diff was not used as evidence: git cannot compare this checkout with `{base_ref}`. "
                "Give actions/checkout `fetch-depth: 0`."
            ]
        return base_ref, []


def _build_options(inputs: RunInputs, logs: Sequence[Path], report_progress: Callable[[str], None]) -> HealOptions:
    return HealOptions(
        logs=logs,
        preview_url=inputs.preview_url,
        preview_headers=_parse_headers(job.get_input("preview-headers")),
        artifacts=inputs.artifacts,
        baseline=inputs.baseline,
        is_baseline_downloaded=inputs.is_baseline_downloaded,
        test_command=job.get_input("test-command") or None,
        report_progress=report_progress,
    )


def _parse_headers(lines: str) -> dict[str, str]:
    """Omit a header with an empty value: its secret is not available, as in a fork's run."""
    headers = [re.fullmatch(r"\s*([\w-]+)\s*:(.*)", line) for line in lines.splitlines() if line.strip()]
    if not all(headers):
        raise InputError("Each line of the input `preview-headers` must have the form `Name: value`.")
    return {header[1]: header[2].strip() for header in headers if header and header[2].strip()}
