"""The protocol between the healer and the probe inside a test runner. `js/probe-messages.d.ts` declares the same types.

The probe reads a `ProbeConfig` from the file that `LOCATOR_HEALER_PLAN` names, and sends JSON with camelCase keys:

    topic              body                   response
    started            null
    secret-candidates  [SecretCandidate]
    file-read          path of an edited file
    test-ended         TestEnded
    origins            [URL]                  null; none at all if the tests are not on the preview
    should-observe     StepReference          boolean
    step-paused        StepPaused             StepResponse or null
    step-completed     completion ID          null

Topics with a response go through `bridge.py`. The others may also go to an event file. During `step-paused` and
`step-completed` the probe executes the commands of `relay_page.py`, and `getHistory` unless it sent the history.
A runner adds its own topics and payloads in its `payloads.py`.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, SerializeAsAny, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from locator_healer.core.errors import InputError
from locator_healer.runners.bridge import SendCommand, TopicHandler

type ProbeMode = Literal["list", "heal", "verify", "record"]
type SecretCandidate = tuple[str, str, Any]
"""The source, name and value, which `core/redaction/candidates.py` classifies."""


class ProbeMessage(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, validate_by_name=True, defer_build=True)

    def to_json_value(self) -> Any:
        return self.model_dump(mode="json", by_alias=True)


class ProbePreview(ProbeMessage):
    origin: str
    headers: dict[str, str]
    """Added to the requests to `origin`, and to no others."""


class ProbeConfig(ProbeMessage):
    mode: ProbeMode
    root: Path
    temp_directory: Path
    bridge_url: str = ""
    edited_copies: dict[Path, Path]
    """The path of each edited copy, by the path of its original."""
    pauses_on_mismatch: bool
    """Pause each step whose locator does not match exactly one element."""
    is_observed: bool
    repeat_count: int
    preview: ProbePreview | None
    scripts: dict[str, str]
    """The source of the page functions, by name."""
    runner: SerializeAsAny[ProbeMessage]
    """The options that only this runner has."""


class ProbeTest(ProbeMessage):
    spec: str
    """Absolute, or relative to the runner's test directory."""
    titles: tuple[str, ...]
    line: int
    repeat_index: int
    project: str = ""
    id: str = ""
    """The runner's own ID, if it has one."""


class StepReference(ProbeMessage):
    test: ProbeTest
    step: object
    """The runner's payload, which its `StepCodec` validates."""


class StepHistory(ProbeMessage):
    previous_steps: tuple[object, ...]
    seconds_since_last_action: float | None
    secret_candidates: tuple[SecretCandidate, ...]
    """Only those that the probe has not sent before."""


class StepPaused(StepReference):
    reason: Literal["mismatch", "observation", "every-step"]
    """`observation` follows a true `should-observe`. A probe that does not ask that pauses at `every-step`."""
    match_count: int | None
    """None if the probe has not counted the matches."""
    timeout_seconds: float
    history: StepHistory | None = None


class StepResponse(ProbeMessage):
    substitute: Any = None
    """A locator in the runner's encoding."""
    link_count: int = 0
    """How many leading links of the step `substitute` and `fail_immediately` apply to."""
    fail_immediately: bool = False
    completion_id: int | None = None
    """If set, the probe sends `step-completed` with it after the step has succeeded."""


class ErrorFrame(ProbeMessage):
    file: str
    line: int
    column: int


class TestEnded(ProbeMessage):
    test: ProbeTest
    status: Literal["passed", "failed", "skipped"]
    duration_seconds: float
    error: str
    error_stack: tuple[ErrorFrame, ...]
    """Innermost first, with absolute paths."""
    secret_candidates: tuple[SecretCandidate, ...] = ()


def parse_message[Message](message_type: type[Message], body: object) -> Message:
    """Validate `body` as `message_type`, or raise an InputError that quotes no value, since it may be a secret."""
    try:
        message: Message = _create_adapter(message_type).validate_python(body)
    except ValidationError as error:
        detail = error.errors()[0]
        field = ".".join(map(str, (error.title, *detail["loc"])))
        raise InputError(
            f"The test runner sent locator-healer an invalid message ({field}: {detail['msg']}). "
            "Upgrade locator-healer, or use a tested version of the runner."
        ) from None
    return message


def create_handler[Message](message_type: type[Message], handle_message: Callable[[Message], object]) -> TopicHandler:
    """Return a bridge handler that validates the body, for a topic that sends the probe no commands."""

    def handle_request(body: object, _: SendCommand) -> object:
        return handle_message(parse_message(message_type, body))

    return handle_request


_create_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
