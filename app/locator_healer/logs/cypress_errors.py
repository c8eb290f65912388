"""Classifies the error messages of Cypress and Cypress Testing Library."""

import re
from dataclasses import replace

from locator_healer.core.action_names import CYPRESS_BUILT_IN_ACTIONS
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.logs.collector import ParsedError, get_first_line, truncate_error
from locator_healer.logs.model import Symptom
from locator_healer.logs.stack_frames import parse_user_frames

MAX_CLASSIFIED_LENGTH = 2000
LOAD_ERROR_TITLE = "An uncaught error was detected outside of a test"
"""The title of the test that Cypress generates when a spec or support file throws while it loads."""

_HOOK_TITLE = re.compile(r'"(?:before|after) (?:each|all)" hook(?:: .{1,200}?)? for "(.*)"')
_QUOTED_CAUSE = re.compile(r"\n *+> (.+)")
_SPEC_BUNDLE = re.compile(r"/__cypress/tests\?p=([^:\s)]{1,500})")
_CYPRESS_MARKER = re.compile(r"Cypress|cypress[/_.]|Timed out retrying|\.cy\.[jt]s|`cy\.")
_QUERY = (
    r"(?:(?:an accessible element|an element|a label|elements) with the "
    r"(?:(?:alt |placeholder )?text(?: of)?: |(?:display value|title): (?P<ends_with_stop>)|(?=role \"))"
    r"|(?:an element|elements) by: |(?=role=))"
    r"(?P<locator>.+?)(?:(?: \(normalized from .*|, which matches selector .*)?\. This could be because.*"
    r"|(?(ends_with_stop)\.)$)"
)
_ACTIONS = rf"`cy\.(?:{'|'.join(sorted(CYPRESS_BUILT_IN_ACTIONS))})\(\)`"
# The first matching pattern wins. `.` does not match a line break, so each pattern applies to one line.
_ERROR_PATTERNS: tuple[tuple[str, UsageKind | None, Symptom], ...] = (
    (r"originated from your application code|uncaught error was thrown from a cross origin", None, "app_error"),
    (r"originated from your test code", None, "other"),
    (r"Expected to find element: [`'](?P<locator>.*)[`'], but never found it", None, "not_found"),
    (r"Expected to find content: '(?P<locator>.*?)' (?:within the .*)?but never did", None, "not_found"),
    (
        r"not to find content: '(?P<locator>.*?)' (?:within the .*)?but continuously",
        UsageKind.ASSERTION,
        "value_mismatch",
    ),
    (rf"Unable to find {_QUERY}", None, "not_found"),
    (r"Found a label with the text of: (?P<locator>.*?), however", None, "not_found"),
    (rf"Found multiple {_QUERY}", None, "ambiguous"),
    (r"to host a shadow root, but never found it", None, "not_found"),
    (r"expected '(?P<locator>[^<].*?)' to exist in the DOM", UsageKind.ASSERTION, "not_found"),
    (r"Found '0', expected|to have a length (?:of|above|at least) \d+ but got 0$", UsageKind.ASSERTION, "not_found"),
    (rf"{_ACTIONS} can only be (?:called on a single|used to scroll to 1)", UsageKind.ACTION, "ambiguous"),
    (r"can only be called on a single", None, "ambiguous"),
    (rf"{_ACTIONS} failed because it requires a DOM element", UsageKind.ACTION, "not_found"),
    (r"No elements in the current DOM matched your query", None, "not_found"),
    (
        rf"{_ACTIONS} (?:failed because|could not be issued|(?:can only|cannot) be called on|cannot type into)",
        UsageKind.ACTION,
        "not_actionable",
    ),
    (rf"Error: (?:Timed out retrying after \d+ms: )?{_ACTIONS}", UsageKind.ACTION, "other"),
    (r"`cy\.wait\(\)` timed out waiting", UsageKind.WAIT, "network"),
    (r"`cy\.(?:visit|request)\(\)` (?:failed (?:trying|on)|timed out)|for your remote page to load", None, "network"),
    (r"request errored|while processing a network event|a network error occurred|net::ERR_", None, "network"),
    (r"`cy\.should\(\)` failed because the page updated", UsageKind.ASSERTION, "value_mismatch"),
    (r"`cy\.(?:readFile|task|exec|fixture)\(.{0,500}\)` failed", None, "other"),
    (
        r"AssertionError|\+ expected - actual|Timed out retrying after \d+ms: [eE]xpected ",
        UsageKind.ASSERTION,
        "value_mismatch",
    ),
    (r"timed out|Timed out after|Timeout of \d+ms exceeded", None, "timeout_unknown"),
)


def parse_cypress_error(text: str) -> ParsedError:
    text = truncate_error(text).partition("From Node.js Internals:")[0]
    error = ParsedError(
        get_first_line(text), frames=parse_user_frames(text), in_hook="error occurred during a `before" in text
    )
    if "could not associate this error to any specific test" in text and (cause := _QUOTED_CAUSE.search(text)):
        error = replace(error, message=get_first_line(cause[1]))
    # A failed request's error quotes its body, so the first line is classified before the whole text.
    for message in (text.lstrip().partition("\n")[0][:MAX_CLASSIFIED_LENGTH], text[:MAX_CLASSIFIED_LENGTH]):
        for pattern, usage, symptom in _ERROR_PATTERNS:
            if match := re.search(pattern, message, re.MULTILINE):
                locator = match.groupdict().get("locator")
                return replace(error, locator=locator or None, usage=usage, symptom=symptom)
    return error


def is_cypress_output(text: str) -> bool:
    """Return whether `text` comes from Cypress and not from plain Mocha, which prints the same layout."""
    return _CYPRESS_MARKER.search(text) is not None


def extract_test_title(title: str) -> str:
    """Return `title` or, if it names a failed hook, the title of the test that the hook ran for."""
    hook = _HOOK_TITLE.fullmatch(title)
    return hook[1] if hook else title


def find_spec_path(text: str) -> str:
    """Return the spec that the stack in `text` names, for reports that name none."""
    frame_files = [frame.file for frame in parse_user_frames(text)]
    spec_paths = [
        file for file in (*frame_files, *_SPEC_BUNDLE.findall(text)) if re.search(r"\.(?:cy|spec|test)\.\w+$", file)
    ]
    return spec_paths[0] if spec_paths else ""
