"""Credentials that no source reported are masked by their format, and identifiers of similar length are not."""

import base64
import random
import string
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locator_healer.core.redaction import Redactor
from tests.support.complexity import assert_linear

HEX_TOKEN = "9f8e7d6c5b4a39281706f5e4d3c2b1a0"
COMMIT = "d27de67a90ddfd2239bc6f789a7fa3486d4bb463"
PRIVATE_KEY = "-----BEGIN RSA " + "PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\nMIIEow+b/x\nc2hvcnQ=\n"
WORDS = [
    *("invoice", "checkout", "button", "submit", "order", "table", "row", "settings", "dialog", "primary", "search"),
    *("production", "wrapper", "container", "export", "quantity", "project", "next", "grid", "btn", "id", "to"),
]
GENERATORS = {
    "hex": lambda generator: generator.randbytes(16).hex(),
    "upper-case hex": lambda generator: generator.randbytes(20).hex().upper(),
    "base62": lambda generator: "".join(generator.choices(string.ascii_letters + string.digits, k=32)),
    "base36": lambda generator: "".join(generator.choices(string.ascii_lowercase + string.digits, k=40)),
    "base64": lambda generator: base64.b64encode(generator.randbytes(32)).decode(),
    "base64url": lambda generator: base64.urlsafe_b64encode(generator.randbytes(32)).decode().rstrip("="),
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"API key {HEX_TOKEN}.", "API key ***."),
        (f"GET /share/{HEX_TOKEN}/download answered 410", "GET /share/***/download answered 410"),
        (f"https://shop.test/files/{HEX_TOKEN}.pdf", "https://shop.test/files/***.pdf"),
        (f"getByText('{HEX_TOKEN}')", "getByText('***')"),
        (f"key: {PRIVATE_KEY}-----END RSA PRIVATE KEY----- is invalid", "key: *** is invalid"),
        (f"key: {PRIVATE_KEY}…", "key: ***…"),
        ("whsec" + "_abcdefghij0123456789ab", "***"),
        ("sk-proj" + "-abcdefghij0123456789ab", "***"),
        ("SG" + ".abcdefghij01234567.abcdefghij01234567", "***"),
        ("x-xsrf-token: plain", "x-xsrf-token: ***"),
        ("x-app-password: plain", "x-app-password: ***"),
    ],
)
def test_credential_is_masked(text, expected):
    assert Redactor().redact_text(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        f"It passed on commit {COMMIT}.",
        f"https://github.com/shop/web/commit/{COMMIT}",
        f"https://web-{COMMIT}.preview.test:8443/cart",
        f"sha256:{HEX_TOKEN * 2}",
        f"GET /assets/index-{HEX_TOKEN}.js answered 404",
        f"The trace {COMMIT}.zip is corrupt",
        f"locator('div._{HEX_TOKEN} > .a{HEX_TOKEN}')",
        f'<div class="card _{HEX_TOKEN}">',
        "locator('#ctl00_ContentPlaceHolder1_GridView1_ctl02_btnEdit')",
        "The class changed from `styles__PrimaryButton-sc-1x2y3z4-0` to `CheckoutForm-module__submitButton--a1B2c`.",
        "getByTestId('order-507f1f77bcf86cd799439011-delete')",
        "test-results/checkout-pays-with-a-card-3f2a1-saved-address-Mobile-Chrome-retry1/trace.zip",
        "x-request-count: 3",
    ],
)
def test_identifier_is_not_masked(text):
    assert Redactor().redact_text(text) == text
    assert not Redactor().contains_secret(text)


@pytest.mark.parametrize("template", ["Your key is {}.", "GET /api/v1/{}/status", "getByText('{}')"])
@pytest.mark.parametrize("encoding", GENERATORS)
def test_at_least_99_percent_of_random_tokens_are_masked(encoding, template):
    generator, redactor = random.Random(7), Redactor()
    tokens = [GENERATORS[encoding](generator) for _ in range(1000)]
    # A token counts as leaked if its middle half survives.
    leaked = [token for token in tokens if token[8:24] in redactor.redact_text(template.format(token))]
    assert len(leaked) <= 10, leaked


@given(
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=12),
    st.sampled_from(["", "-", "_", "/", "__"]),
    st.sampled_from([str.lower, str.upper, str.title]),
    st.one_of(st.just(""), st.integers(0, 10**13).map(str), st.uuids().map(lambda value: f"-{value}")),
)
def test_identifiers_made_of_words_stay_readable(words, separator, change_case, suffix):
    text = f"getByTestId('{separator.join(map(change_case if separator else str.title, words))}{suffix}')"
    assert Redactor().redact_text(text) == text


def test_uuid_in_a_path_stays_readable():
    text = f"GET /api/Orders/{uuid.UUID(HEX_TOKEN)}/items/{uuid.UUID(HEX_TOKEN[::-1])}"
    assert Redactor().redact_text(text) == text


def test_quoted_fragment_of_a_secret_is_masked():
    text = 'The nearest match is "Reveal hunter-20192": "hunter" became "20192", in "Keys".'
    assert (
        Redactor(["hunter-20192"]).redact_text(text)
        == 'The nearest match is "Reveal ***": "***" became "***", in "Keys".'
    )


def test_new_locator_may_keep_a_secret_but_not_add_one():
    redactor = Redactor(["first-1", "second-2"])
    assert not redactor.adds_secret("getByText('first-1')", "getByRole('row', { name: 'first-1' })")
    assert redactor.adds_secret("getByText('first-1')", "getByRole('row', { name: 'first-1 second-2' })")
    assert redactor.adds_secret("locator('#reveal')", f"getByLabel('Reveal {HEX_TOKEN}')")


@pytest.mark.parametrize(
    "fragment",
    ["a1", "aB3/", "a-", ".a", " .a", "://a", "a.", "-----BEGIN PRIVATE KEY-----", 'class="', "x-key: ", '"abc'],
)
def test_search_time_grows_linearly(fragment):
    assert_linear(lambda size: Redactor().redact_text(f"{HEX_TOKEN} {fragment * (size // len(fragment))}"), size=4000)
