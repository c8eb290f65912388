import pytest

from tests.support.github import FakeGitHub
from tests.support.review import ReviewHarness, create_fake_client


@pytest.fixture
def github(tmp_path):
    with FakeGitHub(tmp_path / "github") as fake_github:
        yield fake_github


@pytest.fixture
def repo(github):
    return github.create_repository()


@pytest.fixture
def client(repo):
    with create_fake_client(repo) as github_client:
        yield github_client


@pytest.fixture
def harness(repo, client):
    return ReviewHarness(repo, client)
