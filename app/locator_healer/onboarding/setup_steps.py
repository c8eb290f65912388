"""Copies the end-to-end job's setup, adapted to run in another workflow."""

import re
from dataclasses import dataclass, field
from typing import Any

from locator_healer.core.urls import is_loopback
from locator_healer.onboarding.workflow_discovery import EndToEndJob, YamlMapping

ACTION_PINS = {
    "actions/cache/restore": ("cdf6c1fa76f9f475f3d7449005a359c84ca0f306", "v5.0.3"),
    "actions/checkout": ("de0fac2e4500dabe0009e67214ff5f5447ce83dd", "v6.0.2"),
    "actions/download-artifact": ("3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c", "v8.0.1"),
    "actions/setup-node": ("6044e13b5dc448c55e2357c09f80417699197238", "v6.2.0"),
    "actions/setup-python": ("a309ff8b426b58ec0e2a45f0f869d46889d02405", "v6.2.0"),
    "actions/upload-artifact": ("bbbca2ddaa5d8feaa63e36b76fdaad77386f024f", "v7.0.0"),
}
_COPIED_JOB_KEYS = ("runs-on", "container", "services", "environment")
_WORKFLOW_CONTEXT_PATTERN = r"needs\.|(?<!\.)inputs\.|github\.(event\.|head_ref|base_ref)"
_TOKEN_PATTERN = r"secrets\.GITHUB_TOKEN|github\.token"
_NON_SETUP_ACTION_PATTERN = re.compile(
    r"actions/(upload-artifact|cache/save)|.*(wait-for.*(deploy|vercel|netlify)|locator-healer)"
)
_URL_VARIABLE_PATTERN = re.compile(r"(BASE|PREVIEW|TEST|E2E|SITE|APP|TARGET|DEPLOY\w*)_?URL$", re.IGNORECASE)
_EXPRESSION_PATTERN = r"\$\{\{.*?\}\}"


def pin_action(action: str) -> str:
    return f"{action}@{ACTION_PINS[action][0]}"


@dataclass(slots=True)
class JobSetup:
    job: YamlMapping = field(default_factory=dict)
    """The job's keys other than `steps`: runner, container, services, defaults, variables and matrix."""
    steps: list[YamlMapping] = field(default_factory=list)
    test_env: YamlMapping = field(default_factory=dict)
    command: str = ""
    preview_variable: str | None = None
    """The variable that passes a dynamically resolved preview URL to the end-to-end job."""
    is_standalone: bool = True
    """The job needs neither another job's artifact nor a deployed application."""
    omitted_items: list[str] = field(default_factory=list)


def copy_setup_steps(test_job: EndToEndJob) -> JobSetup:
    setup = JobSetup(command=_simplify_command(test_job.command))
    matrix = _select_matrix_combination(test_job.job)
    unavailable_patterns = [_WORKFLOW_CONTEXT_PATTERN] if matrix else [_WORKFLOW_CONTEXT_PATTERN, r"matrix\."]

    def needs_context(value: Any, *extra_patterns: str) -> bool:
        expressions = re.findall(_EXPRESSION_PATTERN, str(value))
        return any(
            re.search("|".join([*unavailable_patterns, *extra_patterns]), expression) for expression in expressions
        )

    def filter_env(env: Any, *extra_patterns: str) -> YamlMapping:
        variables = env if isinstance(env, dict) else {}
        for name, value in variables.items():
            if _URL_VARIABLE_PATTERN.search(name) and not ("://" in value and is_loopback(value)):
                setup.is_standalone = False
                if needs_context(value):
                    setup.preview_variable = name
            if needs_context(value) and name != setup.preview_variable:
                setup.omitted_items.append(f"the variable {name}")
        return {name: value for name, value in variables.items() if not needs_context(value, *extra_patterns)}

    for step in [*test_job.job["steps"][: test_job.step_index], *_extract_test_step_setup(test_job)]:
        step = _adapt_step({**step, "env": filter_env(step.get("env"))})
        condition = "${{ " + str(step.get("if", "")) + " }}"  # `if:` is an expression even without braces
        if _NON_SETUP_ACTION_PATTERN.match(step.get("uses", "")) or needs_context({**step, "if": condition}):
            step_name = step.get("name") or step.get("uses") or step["run"].splitlines()[0]
            setup.omitted_items.append(f"the step “{step_name}”")
            if "id" in step:
                unavailable_patterns.append(rf"steps\.{re.escape(step['id'])}\.")
        else:
            setup.steps.append(step)
    setup.is_standalone &= not any(step.get("uses", "").startswith("actions/download-artifact") for step in setup.steps)
    setup.test_env = filter_env(test_job.step.get("env"), _TOKEN_PATTERN)
    job_keys = {
        "runs-on": "ubuntu-latest",
        **{
            key: test_job.job[key]
            for key in _COPIED_JOB_KEYS
            if key in test_job.job and not needs_context(test_job.job[key])
        },
        "defaults": test_job.job.get("defaults") or test_job.workflow.content.get("defaults"),
        "env": filter_env(test_job.workflow.content.get("env"), _TOKEN_PATTERN)
        | filter_env(test_job.job.get("env"), _TOKEN_PATTERN),
    }
    matrix_names = set(re.findall(r"matrix\.([\w-]+)", str([job_keys, setup.steps, setup.test_env])))
    strategy = {"matrix": {name: [matrix.get(name, "")] for name in sorted(matrix_names)}} if matrix_names else None
    setup.job = {key: value for key, value in {**job_keys, "strategy": strategy}.items() if value}
    return setup


def _select_matrix_combination(job: YamlMapping) -> YamlMapping:
    """Select the one matrix combination that heals for all: Chromium on Linux, where the matrix offers it."""
    matrix = (job.get("strategy") or {}).get("matrix")
    if not isinstance(matrix, dict):
        return {}
    dimensions = {name: values for name, values in matrix.items() if isinstance(values, list) and values}
    selected = {
        name: max(values, key=lambda value: bool(re.search("chrom|ubuntu", str(value))))
        for name, values in dimensions.items()
    }
    return {
        **selected.get("include", {}),
        **{name: value for name, value in selected.items() if name not in ("include", "exclude")},
    }


def _extract_test_step_setup(test_job: EndToEndJob) -> list[YamlMapping]:
    step = test_job.step
    if test_job.action_setup_inputs is not None:
        return [{"uses": step["uses"], "with": dict(test_job.action_setup_inputs), "env": step.get("env")}]
    step_options: YamlMapping = {name: step[name] for name in ("working-directory", "shell", "env") if name in step}
    setup_commands = re.sub(r"(?m)^\s*(cd |set |#).*", "", test_job.setup_script).strip()
    return [{"run": test_job.setup_script, **step_options}] if setup_commands else []


def _adapt_step(step: YamlMapping) -> YamlMapping:
    """Remove credentials and cache saving from `step`: it runs a branch's code in the default branch's context."""
    action = step.get("uses", "").partition("@")[0]
    options = dict(step.get("with") or {})
    if action == "actions/checkout":
        options = {name: value for name, value in options.items() if name != "ref" or "repository" in options}
        options["persist-credentials"] = "false"
    elif action in ("actions/setup-node", "actions/setup-python"):
        options = {name: value for name, value in options.items() if not name.startswith("cache")}
        if action == "actions/setup-node":
            options["package-manager-cache"] = "false"
    elif action == "actions/cache":
        action = "actions/cache/restore"
    uses = pin_action(action) if action in ACTION_PINS else step.get("uses")
    return {name: value for name, value in {**step, "uses": uses, "with": options}.items() if value}


def _simplify_command(line: str) -> str:
    """Remove the parts of `line` specific to one shard or run: expressions, recording, pipes and redirections."""
    line = re.sub(_EXPRESSION_PATTERN, "\0", line)
    line = re.sub(r"\s+(\d?>|\|).*", "", line)
    line = re.sub(
        r"\s+(--(shard|key|group|ci-build-id)[= ]\S+|--record\b|--parallel\b|(--?[\w-]+ )?\S*\0\S*)", "", line
    )
    return re.sub(r"^\S*\0\S*", "", line).strip().removesuffix(" --")
