"""Finds the job that runs a repository's end-to-end tests."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from locator_healer.core.errors import InputError
from locator_healer.github.runs import HEALER_NAME_PREFIX
from locator_healer.onboarding import yaml_text
from locator_healer.runners.manifest import expand_package_scripts
from locator_healer.runners.registry import detect_from_action_step, detect_from_command

WORKFLOWS_DIRECTORY = ".github/workflows"


type YamlMapping = dict[str, Any]


@dataclass(frozen=True, slots=True)
class WorkflowFile:
    path: str
    content: YamlMapping

    @property
    def name(self) -> str:
        return str(self.content.get("name") or self.path)

    @property
    def triggers(self) -> Mapping[str, YamlMapping]:
        on = self.content.get("on") or {}
        events = on if isinstance(on, dict) else dict.fromkeys([on] if isinstance(on, str) else on)
        return {name: filters if isinstance(filters, dict) else {} for name, filters in events.items()}

    @property
    def jobs(self) -> Mapping[str, YamlMapping]:
        return {name: job for name, job in self.content["jobs"].items() if isinstance(job, dict)}

    @property
    def skips_healing_pull_requests(self) -> bool:
        """Whether branch filters exclude healing pull requests, which can target any branch."""
        triggers = self.triggers
        branch_events = (event for event in ("pull_request", "push") if event in triggers)
        matches_all_branches = any(triggers[event].get("branches", "**") in ("**", ["**"]) for event in branch_events)
        return not matches_all_branches and not {"deployment_status", "workflow_call"} & {*triggers}


@dataclass(frozen=True, slots=True)
class EndToEndJob:
    workflow: WorkflowFile
    job: YamlMapping
    step_index: int
    """The index of the step that runs the tests."""
    working_directory: str
    setup_script: str
    """The lines that this step runs before `command`."""
    command: str
    action_setup_inputs: Mapping[str, Any] | None = None
    """If the step uses the framework's own GitHub Action, the inputs with which it runs no test."""

    @property
    def step(self) -> YamlMapping:
        return dict(self.job["steps"][self.step_index])


def read_workflows(root: Path) -> list[WorkflowFile]:
    """Parse every workflow under `root`, including the healer's."""
    workflows = []
    for file in sorted(path for path in (root / WORKFLOWS_DIRECTORY).glob("*") if path.suffix in (".yml", ".yaml")):
        try:
            content = yaml_text.load_yaml(file.read_bytes())
        except yaml.YAMLError as error:
            raise InputError(f"{WORKFLOWS_DIRECTORY}/{file.name} is not valid YAML: {error}") from error
        if isinstance(content, dict) and isinstance(content.get("jobs"), dict):
            workflows.append(WorkflowFile(f"{WORKFLOWS_DIRECTORY}/{file.name}", content))
            steps = (step for job in workflows[-1].jobs.values() for step in job.get("steps") or ())
            if not all(isinstance(step, dict) and isinstance(step.get("run", step.get("uses")), str) for step in steps):
                raise InputError(
                    f"{WORKFLOWS_DIRECTORY}/{file.name} is not a valid workflow: each step needs `run` or `uses`."
                )
    return workflows


def is_healer_workflow(workflow: WorkflowFile) -> bool:
    return Path(workflow.path).name.startswith(HEALER_NAME_PREFIX)


def find_test_jobs(root: Path, workflow: WorkflowFile) -> Iterator[EndToEndJob]:
    for job in workflow.jobs.values():
        defaults = {**_get_run_defaults(workflow.content), **_get_run_defaults(job)}
        for index, step in enumerate(job.get("steps") or ()):
            if detection := detect_from_action_step(step):
                directory, command, setup_inputs = detection[1]
                yield EndToEndJob(workflow, job, index, directory, "", command, setup_inputs)
                break
            directory = step.get("working-directory") or defaults.get("working-directory") or "."
            lines = re.sub(r"\\\n\s*", "", step.get("run", "")).replace(" && ", "\n").splitlines()
            if test_command := _find_test_command(root, directory, lines):
                line_index, directory = test_command
                yield EndToEndJob(workflow, job, index, directory, "\n".join(lines[:line_index]), lines[line_index])
                break


def _find_test_command(root: Path, directory: str, lines: list[str]) -> tuple[int, str] | None:
    for line_index, line in enumerate(lines):
        if cd_match := re.fullmatch(r"\s*cd ([\w./-]+)\s*", line):
            directory = (Path(directory) / cd_match[1]).as_posix()
        elif not line.lstrip().startswith(("#", "echo ")) and _runs_tests(line, root / directory):
            return line_index, directory
    return None


def _runs_tests(command: str, directory: Path) -> bool:
    return detect_from_command(expand_package_scripts(command, directory)) is not None


def _get_run_defaults(workflow_or_job: YamlMapping) -> YamlMapping:
    return dict((workflow_or_job.get("defaults") or {}).get("run") or {})
