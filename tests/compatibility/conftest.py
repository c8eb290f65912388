import pytest

from tests.support.github import FakeGitHub
from tests.support.golden import GOLDEN
from tests.support.projects import create_project


@pytest.fixture
def project(tmp_path):
    return create_project(tmp_path / "project", copy=GOLDEN / "project")


@pytest.fixture
def github(tmp_path):
    with FakeGitHub(tmp_path / "github") as fake_github:
        yield fake_github
