"""Parses the text under a failed test's heading: the errors and attachments of each retry."""

import re

from locator_healer.logs.collector import FAILED_ATTEMPT_WITHOUT_DETAILS, ParsedAttempt
from locator_healer.logs.playwright_errors import parse_additional_errors, select_root_causes
from locator_healer.logs.stack_frames import to_posix_path

_RETRY = re.compile(r"\nRetry #(\d{1,4})(?: ─*\ufffd?)? *(?=\n|\Z)")
_ATTACHMENTS = re.compile(r"\n(?:attachment #\d+: |Error Context: )")
_ATTACHED_FILE = re.compile(r"\n(?:Error Context: |(?![A-Z]\w*: | ))(.{1,1000}\.(?:zip|png|jpe?g|webm|md))(?=\n|\Z)")
# An error ends with its stack, unless it is one of the runner's own, which may have none.
_NEXT_ERROR = re.compile(
    r"(\n *+at [^\n]{1,1000}:[\d*]+:[\d*]+\)?)\n++(?=\S)(?!at |\[cause\]|Call [lL]og:|> *\d+ \||=====)"
    r"|\n(?=(?:Test|\"\w+\" hook) timeout of \d|Tearing down \"|\w*Error: [a-zA-Z]+\.[\w$]+: )"
)
_RUNNER_ERROR = re.compile(r"(?:Test|\"\w+\" hook) timeout of \d|Tearing down \"")
_ERROR_START = re.compile(r"\n(?=\w*Error: )")


class FailureDetailsParser:
    """Accumulates the attempts of one test. The `github` reporter prints each error under its own heading."""

    def __init__(self) -> None:
        self._attempts: dict[int, ParsedAttempt] = {}

    def parse_section(self, body: str, indent: int) -> None:
        """Parse `body`, in which the first line of each error is indented by `indent`."""
        sections = _RETRY.split(_dedent_body(body, indent))
        for retry, text in zip(map(int, ("0", *sections[1::2])), sections[::2], strict=True):
            attachment_match = _ATTACHMENTS.search(text)
            end = attachment_match.start() if attachment_match else len(text)
            if errors := _split_errors(text[:end]):
                previous_attempt = self._attempts.get(retry, ParsedAttempt())
                attachments = tuple(dict.fromkeys(map(to_posix_path, _ATTACHED_FILE.findall(text, end))))
                self._attempts[retry] = ParsedAttempt(
                    tuple(parse_additional_errors(previous_attempt.errors, errors)),
                    attachments or previous_attempt.attachments,
                )

    def get_attempts(self) -> tuple[ParsedAttempt, ...]:
        """Return the attempts in order, without interrupted ones, which neither passed nor failed."""
        if not self._attempts:  # the log is truncated below the heading
            return (FAILED_ATTEMPT_WITHOUT_DETAILS,)
        return tuple(
            ParsedAttempt(select_root_causes(retry.errors), retry.attachments)
            for _, retry in sorted(self._attempts.items())
            if retry.errors[0].message != "Test was interrupted."
        )


def _dedent_body(body: str, indent: int) -> str:
    """Remove `indent`, and drop other programs' output: lines indented less, and frames at the margin."""
    margin = "\n" + " " * indent
    if not indent or margin not in body:
        return body
    return "\n".join(["", *re.findall(rf"{margin}(?!at )(.*)", body)])


def _split_errors(text: str) -> list[str]:
    errors: list[str] = []
    start = 0
    for end in (*(match.end() for match in _NEXT_ERROR.finditer(text)), len(text)):
        error, start = text[start:end].strip(), end
        errors += _ERROR_START.split(error, maxsplit=1) if _RUNNER_ERROR.match(error) else [error]
    return [error for error in errors if error]
