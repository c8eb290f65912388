"""The App's HTTP responses to valid and invalid deliveries."""

import json
import re
import socket
import subprocess
import sys

import httpx
import pytest

from locator_healer.server.deliveries import MAX_BODY_BYTES
from tests.support.app.github import (
    WEBHOOK_SECRET,
    build_signed_headers,
    create_repository_with_pull,
    list_bot_replies,
    post_retry_command,
    serialize_event,
)
from tests.support.projects import ROOT


def post_webhook(server, body, headers):
    return httpx.post(f"{server.url}/webhook", content=body, headers=headers, timeout=60, trust_env=False)


def test_repeated_delivery_is_processed_once(server, shared_app):
    repo = create_repository_with_pull(shared_app.github, "acme/once")
    event = post_retry_command(repo)
    responses = [shared_app.deliver_event(event, "same") for _ in range(2)]
    server.wait_until_idle()
    responses.append(shared_app.deliver_event(event, "same"))
    assert [(response.status_code, response.json()["result"]) for response in responses] == [
        (202, "stored"), (202, "repeated"), (202, "repeated")
    ]  # fmt: skip
    assert len(server.find_log_entries("job done", job="delivery:same")) == len(list_bot_replies(repo)) == 1
    assert server.get_metric('deliveries_total{result="repeated"}') == 2
    assert server.get_metric('job_seconds_count{kind="issue_comment",result="done"}') >= 1


def test_every_job_token_is_restricted_to_its_repository(server, shared_app):
    github = shared_app.github
    shared_app.deliver_event(post_retry_command(create_repository_with_pull(github, "acme/narrow")))
    server.wait_until_idle()
    used_tokens = {call.headers["Authorization"].split()[1] for call in github.calls if call.repo}
    assert used_tokens and all(github.tokens[token].repository for token in used_tokens)
    assert not any(secret in server.printed for secret in (*used_tokens, WEBHOOK_SECRET, "PRIVATE KEY"))


def test_the_signature_is_computed_as_in_githubs_example(server):
    digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    response = post_webhook(
        server, b"Hello, World!", {**build_signed_headers("ping", b""), "X-Hub-Signature-256": f"sha256={digest}"}
    )
    assert (response.status_code, response.json()) == (202, {"result": "ignored"})


@pytest.mark.parametrize("signature", [None, b"sha256=" + b"0" * 64, b"sha1=" + b"0" * 40, "sha256=é".encode()])
def test_invalid_signature_is_rejected_without_storing_the_delivery_id(server, shared_app, signature):
    repo = create_repository_with_pull(shared_app.github, f"acme/signature-{len(shared_app.github.repositories)}")
    body = serialize_event(repo.events[0])
    valid_headers = build_signed_headers("push", body)
    invalid_headers = {
        name: value for name, value in {**valid_headers, "X-Hub-Signature-256": signature}.items() if value
    }
    response = post_webhook(server, body, invalid_headers)
    assert response.status_code == 401 and "signature" in response.json()["reason"].lower()
    assert post_webhook(server, body, valid_headers).json() == {"result": "stored"}


def test_a_body_declared_too_large_is_refused_before_it_is_sent(server):
    headers = {**build_signed_headers("push", b""), "Host": "app", "Content-Length": MAX_BODY_BYTES + 1}
    with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), 60) as connection:
        lines = ["POST /webhook HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        connection.sendall("\r\n".join(lines).encode())
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_oversized_chunked_body_is_rejected(server):
    response = post_webhook(server, (bytes(1 << 20) for _ in range(26)), build_signed_headers("push", b""))
    assert (response.status_code, response.json()["reason"]) == (413, "The body is over the limit of 25 MB.")


@pytest.mark.parametrize(
    "body",
    [b"payload=%7B%7D", b"[]", b"{}", b"[" * 100_000, b'{"installation":{"id":1e999}}',
     json.dumps({"installation": {"id": 1}, "repository": {"id": 1, "full_name": "acme/../../app"}}).encode()],
    ids=["form", "list", "empty", "nested", "infinite", "path"],
)  # fmt: skip
def test_a_signed_body_that_is_no_event_is_refused(server, body):
    response = post_webhook(server, body, build_signed_headers("push", body))
    assert response.status_code == 400 and "not a GitHub App's JSON" in response.json()["reason"]


def test_invalid_settings_in_a_repository_refuse_its_job_with_the_cause(server, shared_app):
    repo = shared_app.github.create_repository("acme/typo", {".github/locator-healer.yml": "expirey: 3\n"})
    shared_app.deliver_event(repo.events[0])
    server.wait_until_idle()
    assert "expirey" in server.find_log_entries("job refused", repository="acme/typo")[0]["reason"]


def test_the_images_health_check_passes(server):
    server.wait_until_idle()
    assert server.get("/health").json() == {"database": True, "worker": True}
    command_json = re.search(r"HEALTHCHECK .*? CMD (\[.*?\])\n", (ROOT / "Dockerfile").read_text(), re.DOTALL)[1]
    _, *arguments = json.loads(command_json.replace("\\\n", ""))
    environment = {"LOCATOR_HEALER_PORT": str(httpx.URL(server.url).port)}
    assert subprocess.run([sys.executable, *arguments], env=environment, check=False).returncode == 0


def test_every_line_of_the_log_is_json(server):
    server.wait_until_idle()
    assert len(server.find_log_entries()) == len(server.printed.splitlines()) > 0
