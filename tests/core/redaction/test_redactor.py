import base64
import html
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locator_healer.core.redaction import Redactor
from tests.support.complexity import assert_linear

GITHUB_TOKEN = "ghp_" + "a1B2" * 9
JWT = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhbm4ifQ.c2ln"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("net::ERR_FAILED at https://ann:p@ss@shop.test/a", "net::ERR_FAILED at https://shop.test/a"),
        ("postgres://ann:hunter2@db/shop is down", "postgres://db/shop is down"),
        ("GET https://shop.test/cb?code=x1&state=y2.", "GET https://shop.test/cb?code=***&state=***."),
        ("at https://shop.test/#access_token=x1&type=a", "at https://shop.test/#access_token=***&type=***"),
        ("at https://shop.test/#/orders/7?key=x1", "at https://shop.test/#/orders/7?key=***"),
        ("GET /api?page=2&api_key=x1 failed", "GET /api?page=2&api_key=*** failed"),
        ("GET /?x-vercel-protection-bypass=x1", "GET /?x-vercel-protection-bypass=***"),
        ("GET /cart;jsessionid=A1B2", "GET /cart;jsessionid=***"),
        ("GET /password-reset/9f8e7d6c5b4a39281706 404", "GET /password-reset/*** 404"),
        ("  - cookie: sid=x1; theme=dark\n  - accept: */*", "  - cookie: ***\n  - accept: */*"),
        ("set-cookie: sid=x1; HttpOnly", "set-cookie: ***"),
        ('"Authorization": "Bearer abc"', '"Authorization": ***'),
        ("authorization: 9f8e7d6c5b", "authorization: ***"),
        ("x-api-key: plain", "x-api-key: ***"),
        ("sent Bearer abc123def456 twice", "sent Bearer *** twice"),
        ("sent Basic YW5uOmh1bnRlcjI= twice", "sent Basic *** twice"),
        ('Body: {"user":"ann","newPassword":"a\\"b"}', 'Body: {"user":"ann","newPassword":"***"}'),
        ('    - fill("say "hi" twice")', '    - fill("***")'),
        ('  - elementHandle.type("hunter2")', '  - elementHandle.type("***")'),
        ("await page.fill('#pw', 'it\\'s');", "await page.fill('#pw', '***');"),
        ("cy.get('#pw').type(`hunter2`)", "cy.get('#pw').type(`***`)"),
        ("to have value 'a1', but the value was 'b2'", "to have value '***', but the value was '***'"),
        ("requires a valid date. You passed: `1990-02-30`", "requires a valid date. You passed: `***`"),
        ('resolved to <input id="pw" value="hunt…"/>', 'resolved to <input id="pw" value="***"/>'),
        (f"remote: {GITHUB_TOKEN} is revoked", "remote: *** is revoked"),
        (f"session {JWT} expired", "session *** expired"),
    ],
)
def test_credential_format_is_masked_without_known_secrets(text, expected):
    assert Redactor().redact_text(text) == expected
    assert Redactor().redact_text(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "getByLabel('Password: ')",
        "getByRole('textbox', { name: 'API token' })",
        "locator('input[type=\"password\"][name=secret]')",
        "locator('input[type=radio][value=\"express\"]')",
        "locator('//option[@selected and @value=\"S\"]')",
        "locator('th[data-sortkey=\"size\"] > li:nth-of-type(2)')",
        "locator('a[href=\"https://shop.test/docs/#returns\"]')",
        "locator('a[href=\"/orders/confirm/delivery-address-and-payment\"]')",
        "getByText('Authorization: pending review')",
        "getByText('Fortune cookie: $3')",
        "getByRole('link', { name: 'Basic long-sleeve T-shirts' })",
        "getByRole('tab', { name: 'Basic settings' })",
        "getByText('Bearer instruments')",
        "getByTestId('0b9f6c1e-5a44-4c0e-9d53-7f1f3a2b8c11')",
        "locator('.css-1x2y3z4.sc-bdVaJa')",
        "TimeoutError: locator.fill: Timeout 5000ms exceeded.",
        "`cy.type()` failed because this element is `disabled`",
    ],
)
def test_ordinary_locators_and_messages_are_unchanged(text):
    assert Redactor().redact_text(text) == text
    assert not Redactor().contains_secret(text)


@pytest.mark.parametrize(
    "encode",
    [
        str,
        str.lower,
        str.upper,
        quote,
        quote_plus,
        html.escape,
        lambda secret: json.dumps(secret)[1:-1],
        lambda secret: " ".join(secret.split()),
        lambda secret: base64.b64encode(secret.encode()).decode(),
    ],
)
def test_known_secret_is_masked_in_every_encoding(encode):
    secret = 'Häll"o  <w/r&ld>'
    assert Redactor([secret]).redact_text(f"[{encode(secret)}]") == "[***]"


@pytest.mark.parametrize("user", ["a", "an", "ann"])
def test_a_known_secret_is_found_inside_longer_base64(user):
    assert Redactor(["correct-horse"]).contains_secret(base64.b64encode(f"{user}:correct-horse!".encode()).decode())


def test_a_typed_word_is_masked_only_as_a_word():
    assert (
        Redactor(["test", "2024"]).redact_text("test data-testid Test 120245 2024") == "*** data-testid Test 120245 ***"
    )
    assert Redactor(["山田太郎"]).redact_text("こんにちは山田太郎さん") == "こんにちは***さん"


def test_secret_below_the_minimum_length_is_not_masked():
    assert Redactor(["", " ", "12", "abc"]).redact_text("12 abc") == "12 abc"


def test_overlapping_secrets_are_fully_masked():
    assert Redactor(["red-fox-1", "fox-1-ran", "fox-"]).redact_text("a red-fox-1-ran off") == "a *** off"


def test_truncated_key_is_masked():
    key = "9f8e7d6c5b4a39281706f5e4d3c2b1a0"
    assert Redactor([key]).redact_text(f"Your key is {key[:22]}…") == "Your key is ***…"


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://ann:pw@shop.test:8443/a?b=1&c#d=2", "https://shop.test:8443/a?b=***&***#d=***"),
        ("//ann:pw@shop.test/@ann", "//shop.test/@ann"),
        ("/orders?id=7#details", "/orders?id=***#details"),
        ("data:text/html,<p>hunter2", "data:***"),
        ("about:blank", "about:blank"),
    ],
)
def test_url_keeps_its_path_and_loses_its_values(url, expected):
    assert Redactor().redact_url(url) == expected


def test_a_query_string_alone_is_no_secret():
    assert not Redactor().contains_secret('a[href="https://shop.test/?tab=2"]')
    assert Redactor().contains_secret(f"getByText('{GITHUB_TOKEN}')")


def test_redactor_is_thread_safe():
    redactor = Redactor()

    def add_and_mask(index):
        redactor.add_secrets(f"pass-{index}-word")
        return redactor.redact_text(f"<pass-{index}-word>")

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(add_and_mask, range(200))) == {"<***>"}


@given(st.text(st.characters(exclude_characters="*"), min_size=4), st.text(), st.text())
def test_no_known_secret_survives(secret, before, after):
    secret = f"-{secret}1"
    assert secret not in Redactor([secret]).redact_text(before + secret + after)


@pytest.mark.parametrize(
    "fragment",
    ["a", " ", "a://", "http://a", "eyJaaaaa", 'fill("', "fill('a',", "cookie: ", "/reset", "?a", "x-", "Basic "],
)
def test_redaction_time_grows_linearly(fragment):
    assert_linear(lambda size: Redactor(["a" * 30]).redact_text(fragment * (size // len(fragment))), size=3000)
