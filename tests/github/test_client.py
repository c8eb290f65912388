import pytest

from locator_healer.github.client import MAX_ATTEMPTS, GitHubClient, GitHubError
from locator_healer.github.models import GitHubRepository, GitHubUser, IssueComment
from tests.support.github import FakeGitHub
from tests.support.github.openapi import load_operations
from tests.support.github.routing import FakeApiError
from tests.support.projects import find_free_port
from tests.support.review import create_fake_client


@pytest.mark.parametrize(("fault", "min_delay"), [("server-error", 1), ("rate-limit", 1), ("secondary-limit", 60)])
def test_read_is_retried_after_the_requested_delay(github, repo, fault, min_delay):
    delays = []
    github.inject_fault(fault)
    with create_fake_client(repo, delays.append) as client:
        assert client.get_resource("", GitHubRepository).default_branch == "main"
    assert len(delays) == 1
    assert min_delay <= delays[0] <= min_delay + 3


def test_retries_end_with_advice(github, client):
    for call in range(MAX_ATTEMPTS):
        github.inject_fault("server-error", at=call)
    with pytest.raises(GitHubError, match=r"500.*Run this again"):
        client.get_resource("", GitHubRepository)
    assert len(github.calls) == MAX_ATTEMPTS


def test_long_rate_limit_is_reported_without_waiting(github, client, monkeypatch):
    def raise_rate_limit(*_):
        raise FakeApiError(403, "API rate limit exceeded", {"retry-after": "3000"})

    monkeypatch.setattr(github, "_authorize_call", raise_rate_limit)
    with pytest.raises(GitHubError, match="again in 3000 seconds"):
        client.get_resource("", GitHubRepository)
    assert len(github.calls) == 1


def test_unreachable_server_raises_github_error():
    url = f"http://127.0.0.1:{find_free_port()}"
    with (
        GitHubClient("token", "a/b", url, sleep=lambda _: None) as client,
        pytest.raises(GitHubError, match="no response"),
    ):
        client.get_resource("", GitHubRepository)


@pytest.mark.parametrize("fault", ["lost-reply", "error-after-write", "server-error"])
def test_write_with_a_lost_response_is_applied_once(github, repo, client, fault):
    issue = repo.open_issue("A question")
    github.inject_fault(fault)
    path = "issues/1/comments"
    client.send_write(
        "POST", path, {"body": "Hello"}, find_existing=lambda: list(client.iterate_items(path, IssueComment))
    )
    assert [comment["body"] for comment in issue.comments] == ["Hello"]


def test_lists_are_paged(repo, client):
    repo.open_issue("Busy")
    for number in range(130):
        repo.comment(1, str(number))
    assert [comment.body for comment in client.iterate_items("issues/1/comments", IssueComment)] == list(
        map(str, range(130))
    )


def test_missing_permission_is_not_retried(github, repo):
    with (
        create_fake_client(repo, permissions={}) as client,
        pytest.raises(GitHubError, match=r"permissions.*locator-healer doctor"),
    ):
        client.send_write("POST", "issues", {"title": "No"})
    assert len(github.calls) == 1


def test_server_time_comes_from_the_response(github, client):
    github.advance_clock(days=3)
    client.get_resource("", GitHubRepository)
    assert abs((client.server_time - github.now).total_seconds()) < 60


def test_own_account_is_a_bot_or_the_token_owner(repo):
    with (
        create_fake_client(repo) as installation_client,
        create_fake_client(repo, login="maintainer") as personal_client,
    ):
        assert installation_client.is_own_account(GitHubUser(login="github-actions[bot]", type="Bot"))
        assert not installation_client.is_own_account(GitHubUser(login="maintainer"))
        assert personal_client.is_own_account(GitHubUser(login="maintainer"))
        assert not personal_client.is_own_account(GitHubUser(login="stranger"))


def test_fake_rejects_a_request_that_violates_the_openapi_schema(tmp_path):
    with (
        pytest.raises(AssertionError, match=r"(?s)'title' is a required.*unknown parameter colour"),
        FakeGitHub(tmp_path) as github,
        create_fake_client(github.create_repository(), permissions={}) as client,
    ):
        with pytest.raises(GitHubError):
            client.send_write("POST", "issues", {"body": "No title"})
        client.get_resource("", GitHubRepository, colour="red")


def test_fake_rejects_a_response_that_violates_the_openapi_schema():
    assert "not of type 'string'" in load_operations()["repos/get"].build_response(200, {"default_branch": 7})[1]
