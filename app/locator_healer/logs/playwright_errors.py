"""Classifies the error messages of Playwright for JavaScript and for Python."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from locator_healer.core.usage_kinds import UsageKind
from locator_healer.logs.collector import ParsedError, get_first_line, truncate_error
from locator_healer.logs.model import Symptom
from locator_healer.logs.stack_frames import parse_user_frames

MAX_ERRORS_PER_TEST = 100

_AFTER_MESSAGE = re.compile(r"\n *+(?:(?:> *)?\d+ \||Aria snapshot:)")
_CALL = re.compile(r"(?:[\w.]*Error: )?([A-Za-z]+)\.([\w$]+): ")
_ASSERTION = re.compile(
    r"\n(?:\w*Error: )?(?:(?:Timed out \d+ms waiting for )?expect[.(]|Screenshot comparison failed|Expected:)"
    r"|\nAssertionError|\n *+- (?:Expect \"|expect\.|\w+Assertions\.)|while waiting on the predicate"
)
_LOCATOR = r"(?:locator|frame_?[lL]ocator|get_?[bB]y\w{1,20})\(.*\)(?:\.first|\.last|\.content_frame)?"
_WAITING = re.compile(
    rf"\n[ -]*+(?:\d+ × )?waiting for (?:({_LOCATOR})|selector \"(.*)\")( to be \w+)? *(?=\n|\Z)",
)
_NAMED_LOCATOR = re.compile(
    r"strict mode violation: (.{1,2000}?) resolved to \d+ elements|\nLocator: +(\S.*\)) *(?=\n|\Z)"
    r"|(?:element matching selector|: Selector) \"(.{1,2000})\""
)
_RESOLVED = re.compile(r"(?:locator|selector) resolved to (0 elements)?")
_NOT_FOUND = re.compile(r"element\(s\) not found|ailed to find (?:frame for|element matching)|does not match any el")
_NETWORK = re.compile(
    r"net::ERR_|NS_ERROR_|NS_BINDING_ABORTED|\bE(?:CONN[A-Z]+|NOTFOUND|TIMEDOUT|AI_AGAIN|HOSTUNREACH)\b"
    r"|socket hang up|fetch failed|Failed to fetch|Could not connect to|\.toBeOK\(|Response status expected"
)
_CLOSED = re.compile(r"(?:has been|was|Target|Page|Context|Browser) closed|Test ended|[Cc]rashed")
_TIMEOUT = re.compile(
    r"[Tt]imeout (?:of )?[\d*]+ ?ms exceeded|exceeded the test timeout|Timed out [\d*]+ms|TimeoutError"
)
_TEST_TIMEOUT = re.compile(r"(?:Test|\"\w+\" hook|Fixture \".*\"|Worker teardown) timeout of|Tearing down \"")
_BAD_SELECTOR = re.compile(r"while parsing (?:css )?selector|is not a valid (?:selector|XPath)|Unknown engine")
_APPLICATION_FRAME = re.compile(r"\n *+at (?:[^\n(]{0,200}\()?(?:https?|webpack-internal)://")

_NAVIGATIONS = frozenset(
    {"goto", "reload", "goback", "goforward", "waitforurl", "waitfornavigation", "waitforloadstate"}
    | {"waitforrequest", "waitforresponse"}
)
_ELEMENT_CLASSES = frozenset({"locator", "elementhandle", "mouse", "keyboard", "touchscreen"})
_PAGE_ACTIONS = re.compile(
    r"(?:dbl)?click|(?:un|set)?check(?:ed)?|fill|type|press|hover|focus|tap|select\w+|drag\w+|setinputfiles"
    r"|dispatchevent|textcontent|inner\w+|inputvalue|getattribute|is\w+|\$\$?eval|evalonselector\w*"
)


def parse_additional_errors(previous_errors: Sequence[ParsedError], errors: Sequence[str]) -> list[ParsedError]:
    """Parse `errors`, and return the distinct errors of one attempt, starting with `previous_errors`."""
    distinct_errors = dict.fromkeys(previous_errors)
    timed_out = any(_TEST_TIMEOUT.match(error.message) for error in previous_errors)
    for text in filter(None, map(str.strip, errors[: MAX_ERRORS_PER_TEST - len(previous_errors)])):
        timed_out |= _TEST_TIMEOUT.match(text) is not None
        distinct_errors[parse_playwright_error(truncate_error(text), timed_out)] = None
    return list(distinct_errors)


def select_root_causes(errors: Sequence[ParsedError]) -> tuple[ParsedError, ...]:
    """Return one error for each independent failure.

    A timed-out test has two errors, the timeout and the interrupted call, and often more from clean-up on the closed
    page or from a wait for the call's effect. Each soft assertion is a failure of its own.
    """
    if any(error.usage == UsageKind.ACTION and error.locator and not _CLOSED.search(error.message) for error in errors):
        errors = [error for error in errors if error.locator or error.usage != UsageKind.WAIT]
    causes: list[ParsedError] = []
    for index, error in enumerate(errors):
        has_no_location = not error.frames and error.locator is None
        follows_cause = causes and (error.symptom == "timeout_unknown" or _CLOSED.search(error.message))
        if not (_TEST_TIMEOUT.match(error.message) or (index and has_no_location) or follows_cause):
            causes.append(error)
    return tuple(causes or errors[:1] or [ParsedError()])


@lru_cache(maxsize=256)  # retries, projects and reporters repeat an error verbatim
def parse_playwright_error(text: str, test_timed_out: bool = False) -> ParsedError:
    message = _AFTER_MESSAGE.split("\n" + text, maxsplit=1)[0]
    headline = get_first_line(message)
    call = _CALL.match(headline)
    class_name, method = (call[1].lower(), call[2].lower().replace("_", "")) if call else ("", "")
    locator, call_log = _parse_call_log(message)
    usage = _classify_usage(class_name, method, message, locator)
    error = ParsedError(headline, locator, usage, frames=parse_user_frames(text))
    is_timeout = bool(_TIMEOUT.search(headline) or (test_timed_out and _CLOSED.search(headline)))
    if "strict mode violation" in message:
        return replace(error, symptom="ambiguous")
    if (_CLOSED.search(headline) and not is_timeout) or _BAD_SELECTOR.search(headline):
        return error
    if _NETWORK.search(headline) or method in _NAVIGATIONS or class_name == "apirequestcontext":
        return replace(error, symptom="network")
    if locator is not None:
        return replace(error, symptom=_classify_element_symptom(usage, message, call_log, is_timeout))
    if usage == UsageKind.ASSERTION:
        return replace(error, symptom="not_found" if _NOT_FOUND.search(message) else "value_mismatch")
    if _APPLICATION_FRAME.search(text):
        return replace(error, symptom="app_error")
    if class_name == "elementhandle" and ("element is not" in message.lower() or "intercepts pointer" in message):
        return replace(error, symptom="not_actionable")
    return replace(error, symptom="timeout_unknown") if is_timeout or _TEST_TIMEOUT.match(headline) else error


def _parse_call_log(message: str) -> tuple[str | None, str | None]:
    """Return the locator that the call waited for last (a drag has two), and the call log from that wait on."""
    waits = list(_WAITING.finditer(message))
    named_locator = _NAMED_LOCATOR.search(message)
    locator = named_locator[named_locator.lastindex or 0] if named_locator else None
    if not waits:
        return locator, None
    last_locator = waits[-1][1] or waits[-1][2]
    first_wait = next(wait for wait in waits if last_locator in (wait[1], wait[2]))
    return last_locator if locator is None or locator.startswith('"') else locator, message[first_wait.end() :]


def _classify_usage(class_name: str, method: str, message: str, locator: str | None) -> UsageKind | None:
    if method.startswith("waitfor"):
        return UsageKind.WAIT
    if class_name in _ELEMENT_CLASSES or (class_name in ("page", "frame") and _PAGE_ACTIONS.fullmatch(method)):
        return UsageKind.ACTION
    if _ASSERTION.search(message):
        return UsageKind.ASSERTION
    waiting = _WAITING.search(message)  # older Python releases do not name the call
    if locator is None or waiting is None:
        return None
    return UsageKind.WAIT if waiting[3] else UsageKind.ACTION


def _classify_element_symptom(usage: UsageKind | None, message: str, call_log: str | None, is_timeout: bool) -> Symptom:
    if _NOT_FOUND.search(message):
        return "not_found"
    if call_log is None:
        return "value_mismatch" if "\nReceived" in message or not is_timeout else "timeout_unknown"
    resolutions = _RESOLVED.findall(call_log)
    if not resolutions or resolutions[-1]:
        return "not_found" if is_timeout or usage == UsageKind.ASSERTION else "other"
    if usage != UsageKind.ACTION:
        return "value_mismatch"
    is_navigating = call_log.rfind("waiting for scheduled navigations") > call_log.rfind("navigations have finished")
    return "network" if is_navigating else "not_actionable"
