"""Builds the configuration that the probe of any runner receives, and the environment that loads it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from locator_healer.browser.observer import build_fingerprint_script
from locator_healer.browser.scripts import load_page_script
from locator_healer.core.urls import get_origin
from locator_healer.runners.probe_messages import ProbeConfig, ProbeMessage, ProbeMode, ProbePreview
from locator_healer.runners.project import Project, add_node_preload
from locator_healer.runners.protocol import OnLocatorFailure, StepObserver


@dataclass(frozen=True, slots=True)
class ProbeRun:
    """What the healer requests of one run, whatever the runner."""

    mode: ProbeMode
    edited_files: Mapping[str, bytes] = field(default_factory=dict)
    repeat_count: int = 1
    observer: StepObserver | None = None
    on_locator_failure: OnLocatorFailure | None = None

    @property
    def failure_callback(self) -> OnLocatorFailure | None:
        """`on_locator_failure`, or else that of the observer's fail-fast policy."""
        if self.on_locator_failure is None and self.observer and self.observer.fail_fast_policy:
            return self.observer.fail_fast_policy.on_locator_failure
        return self.on_locator_failure


def create_probe_config(project: Project, run: ProbeRun, temp_directory: Path, options: ProbeMessage) -> ProbeConfig:
    """Write the edited copies of `run` to `temp_directory`, and return its configuration without a bridge URL."""
    edited_copies = {}
    for index, (file, content) in enumerate(run.edited_files.items()):
        copy = temp_directory / f"edited-{index}{Path(file).suffix}"  # Cypress parses a fixture by its suffix.
        copy.write_bytes(content)
        edited_copies[project.root / file] = copy
    preview = None
    if project.preview_url:
        preview = ProbePreview(origin=get_origin(project.preview_url), headers=dict(project.preview_headers))
    return ProbeConfig(
        mode=run.mode,
        root=project.root,
        temp_directory=temp_directory,
        edited_copies=edited_copies,
        pauses_on_mismatch=run.failure_callback is not None,
        is_observed=run.observer is not None,
        repeat_count=run.repeat_count,
        preview=preview,
        scripts={
            "activity": load_page_script("activity"),
            "refs": load_page_script("refs"),
            "fingerprint": build_fingerprint_script(),
            "secretCandidates": load_page_script("secret-candidates"),
        },
        runner=options,
    )


def install_node_probe(environment: Mapping[str, str], config: ProbeConfig, preload_script: Path) -> dict[str, str]:
    """Write `config` to its directory, and return `environment` with the variables that load the probe in Node.js."""
    config_path = config.temp_directory / "probe-config.json"
    config_path.write_text(json.dumps(config.to_json_value()))
    return {**add_node_preload(environment, preload_script), "LOCATOR_HEALER_PLAN": str(config_path)}
