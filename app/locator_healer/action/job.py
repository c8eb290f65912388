"""The step's interface to the GitHub Actions runner: inputs, event, outputs, annotations and job summary."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any, Literal

from locator_healer.automation.local_checkout import create_github_client
from locator_healer.core.errors import InputError
from locator_healer.core.locations import SourceLocation
from locator_healer.github.client import GitHubClient
from locator_healer.reporting.escape import escape_log_line, escape_markdown_with_code

MAX_ANNOTATION_LENGTH = 4000


def get_input(name: str) -> str:
    """Return the Action's input `name` from the environment variable that action.yml sets."""
    return os.environ.get(f"LOCATOR_HEALER_{name.upper().replace('-', '_')}", "").strip()


def is_dry_run() -> bool:
    value = get_input("dry-run").lower()
    if value not in ("true", "false", ""):
        raise InputError("The input `dry-run` must be true or false.")
    return value == "true"


def get_work_directory() -> Path:
    if not get_input("work"):
        raise InputError("This command is a step of the GitHub Action. Elsewhere, use `heal` and `publish`.")
    return Path(get_input("work"))


def create_client() -> GitHubClient:
    if not get_input("token"):
        raise InputError("The input `token` is empty. Leave it out to use the job's own token.")
    return create_github_client(Path.cwd(), token=get_input("token"))


def get_event_name() -> str:
    return os.environ["GITHUB_EVENT_NAME"]


@cache
def load_event_payload() -> dict[str, Any]:
    return dict(json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes()))


def get_current_run_id() -> int:
    return int(os.environ["GITHUB_RUN_ID"])


def get_current_workflow_path() -> str:
    """Return the file path in GITHUB_WORKFLOW_REF, which is `owner/name/.github/workflows/file.yml@ref`."""
    return os.environ.get("GITHUB_WORKFLOW_REF", "").split("/", 2)[-1].partition("@")[0]


def get_failed_run_id() -> int:
    if run_id := get_input("run-id"):
        if not run_id.isdecimal():
            raise InputError("The input `run-id` must be the number of a workflow run.")
        return int(run_id)
    if get_event_name() == "workflow_run":
        return int(load_event_payload()["workflow_run"]["id"])
    return get_current_run_id()


def log_message(text: str) -> None:
    print(escape_log_line(text), flush=True)


def write_annotation(
    level: Literal["notice", "warning", "error"], message: str, location: SourceLocation | None = None
) -> None:
    properties = {"title": "locator-healer"}
    if location:
        properties |= {"file": location.file, "line": str(location.line)}
    property_list = ",".join(
        f"{name}={_escape_command_data(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    print(f"::{level} {property_list}::{_escape_command_data(message[:MAX_ANNOTATION_LENGTH])}", flush=True)


def warn(message: str, location: SourceLocation | None = None) -> None:
    """Show `message` as a warning annotation and in the job summary."""
    write_annotation("warning", message, location)
    append_summary(f"> [!WARNING]\n> {escape_markdown_with_code(message)}")


def set_outputs(**outputs: object) -> None:
    lines = (f"{name.replace('_', '-')}={escape_log_line(str(value))}" for name, value in outputs.items())
    _append_to_runner_file("GITHUB_OUTPUT", "\n".join(lines))


def append_summary(markdown: str) -> None:
    _append_to_runner_file("GITHUB_STEP_SUMMARY", f"{markdown}\n")


def _escape_command_data(text: str) -> str:
    return escape_log_line(text).replace("%", "%25")


def _append_to_runner_file(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(f"{text}\n")
