import pytest

from locator_healer.server.config import load_config
from locator_healer.server.installations import GitHubApp
from locator_healer.server.job_handler import JobHandler
from tests.support.app.github import INSTALLATION_ID, FakeApp
from tests.support.app.server import start_installed_server, write_server_config
from tests.support.github import FakeGitHub


@pytest.fixture
def app(tmp_path):
    """An App on its own fake GitHub, without a server."""
    with FakeGitHub(tmp_path / "github") as github:
        yield FakeApp(github)


@pytest.fixture
def run_heal_job(app, tmp_path):
    """Return a function that runs the heal job of a run on `app`, without a server or a queue."""

    def heal_run(repo, run):
        config = load_config(write_server_config(tmp_path, app.github))
        repository = {"installation": INSTALLATION_ID, "id": repo.id, "name": repo.name}
        JobHandler(config, GitHubApp(config)).heal_run({"repository": repository, "run": run["id"]})

    return heal_run


@pytest.fixture(scope="module")
def shared_app(tmp_path_factory):
    with FakeGitHub(tmp_path_factory.mktemp("github")) as github:
        yield FakeApp(github)


@pytest.fixture(scope="module")
def server(shared_app, tmp_path_factory):
    with start_installed_server(tmp_path_factory.mktemp("data"), shared_app) as server_process:
        yield server_process
