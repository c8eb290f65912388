"""Which values of each source are secrets, and which stay readable."""

import json
import os
import string
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locator_healer.core.redaction import Redactor
from locator_healer.core.redaction.candidates import find_secrets, find_typed_values
from locator_healer.core.redaction.local_sources import find_local_secrets
from tests.support.projects import write_files

TOKEN = "k9Xw2pQ7zLm4Rt8v"
UUID = "0b9f6c1e-5a44-4c0e-9d53-7f1f3a2b8c11"
PLAIN_WORDS = st.sampled_from(["Invoice", "production", "Buy milk", "Größe", "Q3 report", "Task 12", "2027-01-09"])
SECRET_NAMES = st.sampled_from(
    ["PASSWORD", "PGPASSWORD", "apiKey", "STRIPE_KEY", "client_secret", "CYPRESS_authToken", "DB_PASS", "csrftoken"]
)


def create_input(text, field_type="text", *names):
    return ["input", "", {"text": text, "fields": [{"type": field_type, "names": list(names)}]}]


def create_field(field_type, name, value):
    return ["field", "", {"type": field_type, "names": [name], "value": value}]


@pytest.mark.parametrize(
    ("candidate", "expected"),
    [
        (["variable", "SERVICE", TOKEN], TOKEN),
        (["variable", "rowKey", TOKEN], TOKEN),
        (["variable", "AUTH_HEADER", f"Bearer {TOKEN}"], TOKEN),
        (["variable", "DATABASE_URL", "postgres://app:banana@db:5432/shop"], "banana"),
        (["variable", "SLACK_WEBHOOK", f"https://chat.test/hooks/{TOKEN}"], TOKEN),
        (["variable", "", {"login": {"user": "admin", "pin": 4821}}], "4821"),
        (["variable", "persist:root", json.dumps({"user": json.dumps({"refreshToken": "banana"})})], "banana"),
        (["variable", "auth-token", json.dumps({"value": "banana", "role": "editor", "id": UUID})], "banana"),
        (["variable", "", {"headers": {"Authorization": "Bearer banana"}}], "banana"),
        (["cookie", "PHPSESSID", "banana"], "banana"),
        (["cookie", "_shop", UUID], UUID),
        (["header", "cookie", "theme=dark; sid=banana"], "banana"),
        (["header", "set-cookie", "sid=banana; Path=/account; SameSite=Strict"], "banana"),
        (["url", "", "https://ann:banana@shop.test/orders?sort=newest"], "banana"),
        (["url", "", "/callback?state=open&code=a81x"], "a81x"),
        (["url", "", "https://shop.test/#access_token=banana&token_type=Bearer"], "banana"),
        (["url", "", f"https://shop.test/#/files/{TOKEN}?view=list"], TOKEN),
        (["url", "", f"https://shop.test/invitations/{UUID}"], UUID),
        (create_field("hidden", "authenticity_token", "banana"), "banana"),
        (create_field("hidden", "payload", TOKEN), TOKEN),
        (create_field("password", "second", "banana"), "banana"),
        (create_input("banana", "password"), "banana"),
        (create_input("banana", "text", "Passphrase"), "banana"),
        (create_input("hunter2"), "hunter2"),
        (create_input("4242 4242 4242 4242"), "4242 4242 4242 4242"),
        (create_input("ann@shop.test"), "ann@shop.test"),
        (["input", "", {"text": "banana", "fields": []}], "banana"),
        (["call", "fill", {"selector": 'internal:label="API key"i', "value": "banana"}], "banana"),
        (["call", "newContext", {"httpCredentials": {"username": "admin", "password": "banana"}}], "banana"),
        (["call", "newContext", {"extraHTTPHeaders": [{"name": "x-gate", "value": "open-51"}]}], "open-51"),
        (
            [
                "call",
                "newContext",
                {"storageState": {"origins": [{"localStorage": [{"name": "jwt", "value": "banana"}]}]}},
            ],
            "banana",
        ),
        (
            ["call", "addInitScript", {"source": '(([k, v]) => localStorage.setItem(k, v))(["id_token","banana"])'}],
            "banana",
        ),
        (
            [
                "call",
                "evaluateExpression",
                {"expression": "v => sessionStorage.setItem('token', v)", "arg": {"value": {"s": "banana"}}},
            ],
            "banana",
        ),
    ],
)
def test_candidate_yields_exactly_its_secret(candidate, expected):
    assert find_secrets([candidate]) == {expected}


@pytest.mark.parametrize(
    "candidate",
    [
        ["variable", "", {"NODE_ENV": "production", "PORT": "3000", "CI": "true", "USE_AUTH": "false"}],
        [
            "variable",
            "",
            {"PWD": "/home/ann/shop", "SSH_AUTH_SOCK": "/tmp/ssh-k9Xw2pQ7zLm4/agent.1", "TOKEN_TTL": "3600"},
        ],
        ["variable", "", {"AUTH_URL": "https://login.shop.test:8443/oauth", "AUTH_USER": "admin", "sortKey": "name"}],
        ["variable", "GOOGLE_APPLICATION_CREDENTIALS", "/etc/shop/key.json"],
        ["variable", "GITHUB_SHA", "d27de67a90ddfd2239bc6f789a7fa3486d4bb463"],
        ["variable", "", {"DESKTOP_SESSION": "ubuntu", "GIT_AUTHOR_NAME": "Ann Lee", "ImageOS": "ubuntu24"}],
        ["variable", "todos", json.dumps([{"id": UUID, "key": "first", "title": "Buy milk", "due": 1799522692}])],
        ["cookie", "locale", "en-US"],
        ["header", "accept", "text/html"],
        ["header", ":authority", "shop.test"],
        ["header", "access-control-allow-credentials", "true"],
        ["url", "", f"https://shop.test/orders/{UUID}/ORD-2027-000123?q=Invoice&page=2&customer={UUID}#details"],
        ["url", "", "https://shop.test/assets/index-9f8e7d6c5b4a3928.js"],
        ["url", "", "http://[invalid"],
        create_field("hidden", "order_id", "100234"),
        create_field("checkbox", "remember_password", "remember"),
        create_input("Deploy", "text", "Token name"),
        create_input("https://shop.test/docs"),
        ["keystrokes", "", {"text": "Invoice{enter}", "fields": [{"type": "text", "names": []}]}],
        [
            "call",
            "addInitScript",
            {"source": "localStorage.setItem('theme', 'dark'); localStorage.removeItem('token')"},
        ],
    ],
)
def test_candidate_yields_no_secret(candidate):
    assert find_secrets([candidate]) == set()


@pytest.mark.parametrize(
    "name", ["authorization", "x-api-key", "x-vercel-protection-bypass", "x-xsrf-token", "x-password", "x-session-id"]
)
def test_secret_header_is_learned_and_masked_in_logs(name):
    assert find_secrets([["header", name, "Bearer banana"]]) == {"banana"}
    assert Redactor().redact_text(f"{name}: Bearer banana") == f"{name}: ***"


def test_typed_values_include_plain_words():
    candidates = [
        ["call", "fill", {"selector": "#title", "value": "Invoice"}],
        ["keystrokes", "", {"text": "Buy milk{enter}", "fields": []}],
        ["call", "goto", {"url": "/orders"}],
    ]
    assert find_typed_values(candidates) == {"Invoice", "Buy milk"}


def test_basic_authorization_yields_its_password():
    assert "hunter2" in find_secrets([["header", "authorization", "Basic YW5uOmh1bnRlcjI="]])


@given(SECRET_NAMES, st.text(string.ascii_letters + string.digits + "!$%&+=@-", min_size=9, max_size=40), st.data())
def test_value_under_a_secret_name_is_masked_from_any_source(name, value, data):
    candidates = [
        ["variable", name, value],
        ["variable", "state", json.dumps({"items": [{name: value}]})],
        ["cookie", name, value],
        ["url", "", f"https://shop.test/?{name}={quote(value, safe='')}"],
        create_field("hidden", name, value),
        create_input(value, "text", name),
    ]
    assert Redactor(find_secrets([data.draw(st.sampled_from(candidates))])).redact_text(f"<{value}>") == "<***>"


@given(st.sampled_from(["TITLE", "NODE_ENV", "search", "state", "filter"]), PLAIN_WORDS)
def test_plain_words_under_an_ordinary_name_stay_readable(name, value):
    candidates = [
        ["variable", name, value],
        ["variable", "draft", json.dumps({name: value})],
        ["cookie", name, value],
        ["url", "", f"https://shop.test/?{name}={quote(value)}"],
        create_field("hidden", name, value),
        create_input(value, "text", name),
    ]
    assert Redactor(find_secrets(candidates)).redact_text(value) == value


@given(st.sampled_from(["variable", "cookie", "header", "url"]), st.text(), st.text() | st.just("[" * 100_000))
def test_arbitrary_text_raises_no_error(source, name, value):
    assert all(isinstance(secret, str) for secret in find_secrets([[source, name, value]]))


def test_local_secrets_come_from_the_environment_and_configuration_files(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(os, "environ", {"CYPRESS_password": "apricot", "NODE_ENV": "production"})
    storage_state = json.dumps({"cookies": [{"name": "sid", "value": "elderberry"}], "origins": []})
    files = {
        ".env": "\ufeffDB_PASSWORD=banana\r\n\r\nnot a binding\r\nexport API_KEY='cherry pie' # rotated\r\nPORT=3000",
        ".env.example": "DB_PASSWORD=changeme",
        "apps/web/cypress.env.json": '\ufeff{"admin": {"password": "damson"}}',
        "apps/web/playwright/.auth/user.json": storage_state,
        "fixtures/state.json": '{"cookies": ["shortbread"]}',
        "fixtures/session.json": "not JSON",
        "node_modules/library/.env": "TOKEN=ignored",
    }
    write_files(tmp_path, files)
    assert find_local_secrets(tmp_path) == {"apricot", "banana", "cherry pie", "damson", "elderberry"}
    assert capfd.readouterr() == ("", "")
