"""The probe protocol and the pause handler, driven through a real bridge by a scripted probe."""

import json
import re
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from locator_healer import runners
from locator_healer.core.errors import InputError
from locator_healer.locators.model import Dialect
from locator_healer.locators.selectors import parse_selector
from locator_healer.runners import probe_messages
from locator_healer.runners.bridge import Bridge
from locator_healer.runners.cypress import payloads as cypress_payloads
from locator_healer.runners.pause_handler import PauseHandler
from locator_healer.runners.playwright import payloads as playwright_payloads
from locator_healer.runners.playwright.codec import PlaywrightStepCodec
from locator_healer.runners.playwright.messages import PlaywrightMessageParser
from locator_healer.runners.probe_inputs import ProbeRun
from locator_healer.runners.probe_messages import ProbeMessage, StepPaused, parse_message
from locator_healer.runners.probe_results import RunSecrets
from locator_healer.runners.project import Project
from locator_healer.runners.protocol import FailFastPolicy, ProbeResponse, StepObserver

PASSWORD = "planted-8731-value"
HISTORY = {"previousSteps": [], "secondsSinceLastAction": 1.5, "secretCandidates": [["variable", "PASSWORD", PASSWORD]]}


def create_message(reason, match_count, *, method="click", **fields):
    test = {"spec": "a.spec.ts", "titles": ["saves"], "line": 1, "repeatIndex": 0}
    step = {"method": method, "selector": "#save", "stack": [], "links": [], "params": {"strict": method == "click"}}
    return {"reason": reason, "test": test, "step": step, "matchCount": match_count, "timeoutSeconds": 60, **fields}


def create_handler(run, failed_locators=None):
    root = Path("/checkout")
    codec = PlaywrightStepCodec(PlaywrightMessageParser(Project(root, root), root), Dialect())
    return PauseHandler(run, codec, RunSecrets(), failed_locators)


def send_request(handler, topic, body, *command_results):
    """Return the response and the commands that the healer sent, which receive `command_results` in order."""
    results = iter(command_results)
    commands = []
    frame = {"topic": topic, "body": body}
    with Bridge(handler.handlers) as bridge:
        while True:
            with build_opener(ProxyHandler({})).open(bridge.url, json.dumps(frame).encode(), timeout=60) as response:
                reply = json.load(response)
            if "command" not in reply:
                return reply["response"], commands
            commands.append(reply["command"])
            frame = {"exchangeId": reply["exchangeId"], "value": next(results)}


@pytest.mark.parametrize("has_inline_history", [True, False])
def test_mismatch_returns_the_substitute_and_calls_back_after_the_step(has_inline_history):
    failures = []
    completed_pages = []

    def handle_failure(failure):
        failures.append(failure)
        return ProbeResponse(parse_selector("#store"), on_step_completed=completed_pages.append)

    handler = create_handler(ProbeRun("heal", on_locator_failure=handle_failure))
    message = create_message("mismatch", 0, history=HISTORY if has_inline_history else None)
    response, commands = send_request(handler, "step-paused", message, HISTORY)
    assert commands == ([] if has_inline_history else ["getHistory"])
    assert response == {"substitute": "#store", "linkCount": 1, "failImmediately": False, "completionId": 1}
    [failure] = failures
    assert (failure.timeout, failure.since_last_action, failure.secrets) == (60, 1.5, (PASSWORD,))
    assert completed_pages == []
    send_request(handler, "step-completed", 1)
    assert len(completed_pages) == 1


@pytest.mark.parametrize(("method", "match_count"), [("isHidden", 0), ("queryCount", 3)])
def test_harmless_mismatch_is_not_a_failure_but_its_secrets_are_kept(method, match_count):
    failures = []

    def handle_failure(failure):
        failures.append(failure)
        return ProbeResponse()

    handler = create_handler(ProbeRun("heal", on_locator_failure=handle_failure))
    message = create_message("mismatch", match_count, method=method, history=HISTORY)
    assert send_request(handler, "step-paused", message) == (None, [])
    send_request(handler, "step-paused", create_message("mismatch", 0, history=HISTORY | {"secretCandidates": []}))
    assert [failure.secrets for failure in failures] == [(PASSWORD,)]


def test_observer_is_called_once_the_element_is_present():
    usages = []
    observer = StepObserver(lambda *_: True, lambda usage, _: usages.append(usage))
    message = create_message("observation", None, history=HISTORY)
    handler = create_handler(ProbeRun("verify", observer=observer))
    response, commands = send_request(handler, "step-paused", message, [[]], [[]], [[7]])
    assert commands == ["findElements"] * 3
    assert not response["failImmediately"]
    assert [usage.secrets for usage in usages] == [(PASSWORD,)]


def test_locator_that_the_policy_failed_is_failed_immediately_in_a_later_run():
    failed_locators = set()
    policy = FailFastPolicy(lambda _: ProbeResponse(fail_immediately=True), max_failures=1)
    run = ProbeRun("verify", observer=StepObserver(lambda *_: False, lambda *_: None, policy))

    def request_response(message):
        return send_request(create_handler(run, failed_locators), "step-paused", message)[0]

    assert request_response(create_message("every-step", 0)) is None
    assert request_response(create_message("mismatch", 0, history=HISTORY))["failImmediately"]
    assert request_response(create_message("every-step", 0))["failImmediately"]
    assert request_response(create_message("every-step", 1)) is None


def test_invalid_message_names_the_field_and_not_its_value():
    with pytest.raises(InputError, match=r"StepPaused\.matchCount") as error:
        parse_message(StepPaused, create_message("mismatch", PASSWORD))
    assert PASSWORD not in str(error.value) and error.value.__suppress_context__


def test_truncated_surrogate_pair_in_page_text_is_valid():
    assert parse_message(list[probe_messages.SecretCandidate], [["cookie", "a\ud83d", 1]]) == [("cookie", "a\ud83d", 1)]


@pytest.mark.parametrize(
    ("module", "declarations"),
    [
        (probe_messages, "js/probe-messages.d.ts"),
        (playwright_payloads, "playwright/js/payloads.d.ts"),
        (cypress_payloads, "cypress/js/payloads.d.ts"),
    ],
)
def test_typescript_declares_the_same_fields_as_python(module, declarations):
    source = (Path(runners.__file__).parent / declarations).read_text()
    declared_fields = {
        name: dict(re.findall(r"^    (\w+)(\??):", body, re.MULTILINE))
        for name, body in re.findall(r"interface (\w+)[^{]*\{(.*?)\n  \}", source, re.DOTALL)
        if not name.endswith(("Topic", "Topics"))
    }
    models = {
        name: model
        for name, model in vars(module).items()
        if isinstance(model, type) and model.__module__ == module.__name__ and model is not ProbeMessage
    }
    assert declared_fields.keys() == models.keys()
    for name, model in models.items():
        model.model_rebuild()
        own_fields = {model.model_fields[field].alias: model.model_fields[field] for field in model.__annotations__}
        assert declared_fields[name].keys() == own_fields.keys(), name
        optional_keys = [key for key, marker in declared_fields[name].items() if marker]
        assert [key for key in optional_keys if own_fields[key].is_required()] == [], name
