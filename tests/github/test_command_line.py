"""The `publish`, `queue` and `doctor` commands."""

import json

import pytest

from locator_healer.automation import local_checkout
from locator_healer.automation.publishing import load_report_bundle
from locator_healer.core.errors import InputError
from locator_healer.core.report import ScreenshotPaths
from locator_healer.onboarding.doctor import run_doctor_checks
from locator_healer.onboarding.initialization import initialize_repository
from locator_healer.reporting.report_directory import write_report
from locator_healer.review.state import RunOrigin
from tests.support.healing import create_minimal_project
from tests.support.projects import build_environment, find_free_port, run_git_command, run_healer, write_files
from tests.support.review import IMAGES, LOGIN, TOTAL, make_report
from tests.support.sites import serve_site


@pytest.fixture
def github_env(github, monkeypatch):
    """Set the variables of an Enterprise Server user, so that every request goes to the fake."""
    for name in ("GITHUB_API_URL", "GITHUB_REPOSITORY", "GITHUB_HEAD_REF", "GH_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    env = {"GITHUB_SERVER_URL": github.server_url, "GITHUB_TOKEN": github.token("maintainer")}
    for name, value in {**env, "CHROMIUM_PATH": build_environment()["CHROMIUM_PATH"]}.items():
        monkeypatch.setenv(name, value)
    return env


@pytest.fixture
def clone(harness, repo, tmp_path):
    directory = tmp_path / "clone"
    run_git_command(tmp_path, "clone", "--quiet", "--branch=feature", repo.storage.path, directory)
    run_git_command(directory, "remote", "set-url", "origin", "git@127.0.0.1:acme/shop.git")
    return directory


def test_report_published_from_a_checkout_is_listed_in_the_queue(harness, github, repo, clone, github_env):
    harness.publish_failure(TOTAL, branch="main")
    github.advance_clock(days=1)
    write_report(clone / "heal-report", make_report(LOGIN, TOTAL), IMAGES, b"")
    assert "# Heal 1 test locator" in run_healer(clone, "publish", "--dry-run", **github_env).stdout
    assert harness.pulls == []
    assert run_healer(clone, "publish", **github_env).stdout == f"Heal 1 test locator: {repo.url}/pull/3\n"
    assert "<img" in harness.pull.body

    _, main_row, feature_row = (line.split() for line in run_healer(clone, "queue", **github_env).stdout.splitlines())
    assert (main_row[0], main_row[-1]) == ("main", f"{repo.url}/issues/2")
    assert feature_row[:6] == ["feature", "1", "1", "0", "0.95", "author"]
    (proposal,) = json.loads(run_healer(clone, "queue", "--json", "--owner", "@Author", **github_env).stdout)[
        "proposals"
    ]
    assert (proposal["runs_left"], proposal["expires_at"][:10]) == (5, feature_row[6])


def test_image_outside_the_report_directory_is_not_read(tmp_path):
    write_files(tmp_path, {"private.png": IMAGES["images/full.png"]})
    edit = LOGIN.model_copy(update={"before": ScreenshotPaths(full="a.png", public="link.png")})
    write_report(tmp_path / "out", make_report(edit), {}, b"")
    (tmp_path / "out/link.png").symlink_to(tmp_path / "private.png")
    assert load_report_bundle(tmp_path / "out", RunOrigin(branch="main")).images == {}


@pytest.mark.parametrize(
    ("git_arguments", "message"),
    [
        (("switch", "--create", "unpushed"), "Push it first"),
        (("switch", "--detach"), "No branch is checked out"),
        (("remote", "remove", "origin"), "no `origin`"),
        (("remote", "set-url", "origin", "https://127.0.0.1/acme/none"), "does not exist, or the token"),
        (("remote", "set-url", "origin", "ssh://git@localhost:22/acme/shop.git"), "is on localhost, not on 127.0.0.1"),
    ],
)
def test_publish_access_check_names_each_problem(clone, github_env, git_arguments, message):
    local_checkout.check_publish_access(clone)
    run_git_command(clone, *git_arguments)
    with pytest.raises(InputError, match=message):
        local_checkout.check_publish_access(clone)


def test_doctor_passes_a_valid_project_and_explains_each_problem(tmp_path, repo, github_env, monkeypatch):
    project = create_minimal_project(tmp_path / "project", "test('a', () => {});")
    run_git_command(project, "remote", "add", "origin", repo.url)
    initialize_repository(project, None, None, force=False)
    with serve_site({}) as server:
        checks = list(run_doctor_checks(project, server.url))
    assert {check.state for check in checks} == {"ok"}, checks
    expected_topics = {"settings", "runner", "browser", "workflows", "preview", "token", "repository"}
    assert {check.topic for check in checks} == expected_topics

    repo.actions_may_open_pulls = False
    (project / "node_modules").unlink()
    workflow = project / ".github/workflows/e2e.yml"
    workflow.write_text(workflow.read_text().replace("name: E2E", "name: Renamed"))
    process = run_healer(
        project, "doctor", "--preview-url", f"http://127.0.0.1:{find_free_port()}", CHROMIUM_PATH="/none", **github_env
    )
    problems = {line.split()[1]: line for line in process.stdout.splitlines() if line.startswith("problem")}
    expected_advice = {
        "runner": "npm ci",
        "browser": "playwright install",
        "workflows": "no workflow has that name",
        "preview": "Start it",
        "repository": "Allow GitHub Actions to create",
    }
    assert (process.returncode, problems.keys()) == (2, expected_advice.keys()), process.stdout + process.stderr
    assert all(advice in problems[topic] for topic, advice in expected_advice.items())

    monkeypatch.setenv("GITHUB_TOKEN", "expired")
    write_files(project, {".github/locator-healer.yml": "ownr: a"})
    output = "\n".join(map(str, run_doctor_checks(project, None)))
    assert "Did you mean `owner`" in output and "invalid or has expired" in output
