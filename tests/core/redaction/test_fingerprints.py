"""A stored fingerprint contains no secret, and equals the original again on a page that shows the same tokens."""

import pytest

from locator_healer.baseline.redaction import redact_fingerprint, restore_tokens
from locator_healer.baseline.storage import Fingerprint
from locator_healer.browser.request_filter import get_page_pattern
from locator_healer.core.observation import Element, NetworkActivity, Observation
from locator_healer.core.redaction import Redactor

TOKEN, OTHER_TOKEN = "9f8e7d6c5b4a39281706f5e4d3c2b1a0", "0a1b2c3d4e5f60718293a4b5c6d7e8f9"


def create_button(token):
    return Element(0, None, "button", {"id": f"key-{token}"}, name=f"Revoke {token}", row_text=f"CI {token} Revoke")


def create_observation(element):
    return Observation(NetworkActivity(""), "", (element,), complete=True)


@pytest.mark.parametrize(("token", "known_secrets"), [(TOKEN, []), (TOKEN, [TOKEN]), (TOKEN[:24], [TOKEN[:24]])])
def test_token_is_restored_from_a_page_that_shows_it(token, known_secrets):
    original = Fingerprint(create_button(token))
    stored = redact_fingerprint(original, Redactor(known_secrets))
    assert token[:8] not in repr(stored)
    assert restore_tokens(stored, create_observation(create_button(token))) == original


def test_another_token_does_not_match_the_recorded_one():
    stored = redact_fingerprint(Fingerprint(create_button(TOKEN)), Redactor())
    assert restore_tokens(stored, create_observation(create_button(OTHER_TOKEN))) == stored


def test_guessable_secret_gets_no_digest():
    stored = redact_fingerprint(
        Fingerprint(create_button("correct-horse-battery-staple")), Redactor(["correct-horse-battery-staple"])
    )
    assert stored.element.name == "Revoke ***"


def test_class_names_and_keyword_attributes_are_kept():
    element = Element(0, None, "input", {"class": f"field _{TOKEN}", "type": "password"})
    assert redact_fingerprint(Fingerprint(element, (element,)), Redactor(["password"])) == Fingerprint(
        element, (element,)
    )


def test_masked_path_identifies_the_same_page():
    path = f"/share/{TOKEN[:16]}/edit"
    stored = redact_fingerprint(Fingerprint(create_button(""), url_path=path), Redactor([TOKEN[:16]]))
    assert stored.url_path == get_page_pattern(path) == "/share/*/edit"
