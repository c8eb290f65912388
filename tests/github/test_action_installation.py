"""The Action's installation of uv, Python and its dependencies, and the job's result when that fails."""

import re
import shutil

import pytest
import yaml

from tests.support.actions.toolchain import serve_toolchain
from tests.support.actions.workflows import ActionsSimulator
from tests.support.projects import ROOT
from tests.support.review import build_runner_log

ACTION = "acme/locator-healer@v1"
CONTAINER_PROGRAMS = "bash cat chmod cut dirname env getconf grep gzip mkdir mktemp rm sha256sum tar touch uname"
INSTALL_STEP = {"uses": ACTION, "with": {"mode": "install"}}
WARNING = "::warning title=locator-healer::The installation failed"


@pytest.fixture
def toolchain(tmp_path):
    with serve_toolchain(tmp_path / "toolchain") as served_toolchain:
        yield served_toolchain


@pytest.fixture
def run_job(github, toolchain, tmp_path):
    def run_steps(*steps, workflow_name="e2e.yml", event_name="push", **env):
        job = {"permissions": {"contents": "read"}, "steps": list(steps)}
        workflow = yaml.safe_dump({"name": "E2E", "on": {event_name: {"workflows": ["CI"]}}, "jobs": {"e2e": job}})
        files = {f".github/workflows/{workflow_name}": workflow, "e2e.log": build_runner_log(), "uv.toml": "invalid"}
        repo = github.create_repository(files=files)
        event = repo.add_run("main", workflow="CI").event if event_name == "workflow_run" else repo.events[0]
        actions = ActionsSimulator(repo, tmp_path, None, toolchain.env | env, toolchain.action_directory)
        return actions.start(workflow_name, event).ran["e2e"]

    return run_steps


@pytest.fixture
def missing_uv(toolchain):
    shutil.rmtree(toolchain.mirror_directory / "astral-sh")


def create_container_path(directory, *extra_programs):
    """Returns a PATH with the programs of a minimal container, which exclude Python."""
    directory.mkdir()
    for name in (*CONTAINER_PROGRAMS.split(), *extra_programs):
        (directory / name).symlink_to(shutil.which(name))
    return str(directory)


def test_installs_without_python_and_leaves_the_job_environment_unchanged(run_job, tmp_path):
    path, home_directory = create_container_path(tmp_path / "bin", "curl"), tmp_path / "home"
    home_directory.mkdir()
    project_variables = {"UV_PYTHON": "3.9", "UV_PYTHON_PREFERENCE": "only-system", "UV_NO_BINARY": "1"}
    heal_step = {"uses": ACTION, "with": {"mode": "heal", "log": "e2e.log"}}
    job = run_job(
        {"uses": "actions/checkout@v6"},
        heal_step,
        {"run": 'echo "path=$PATH" >>"$GITHUB_OUTPUT"', "id": "after"},
        {"uses": ACTION, "with": {"mode": "install"}, "env": {"UV_INSTALLER_GITHUB_BASE_URL": "file:///missing"}},
        {"run": "locator-healer --help && ! command -v uv python python3"},
        PATH=path,
        HOME=str(home_directory),
        **project_variables,
    )
    assert not job.failed and WARNING not in job.log and "Nothing to heal" in job.log, job.log
    assert job.steps["after"]["outputs"]["path"] == path
    assert list(home_directory.iterdir()) == []
    assert job.used_actions.count("actions/cache/save") == 1


@pytest.mark.parametrize(
    ("archive_pattern", "downloader", "expected_cause"),
    [
        ("uv-*.tar.gz", "curl", "Checksum mismatch"),
        ("uv-*.tar.gz", "wget", "Checksum mismatch"),
        ("python.tar.gz", "curl", "Hash mismatch"),
    ],
)
def test_rejects_a_modified_archive(run_job, toolchain, tmp_path, archive_pattern, downloader, expected_cause):
    (archive_path,) = toolchain.mirror_directory.rglob(archive_pattern)
    with archive_path.open("r+b") as archive:
        archive.seek(4)  # the gzip header's timestamp: the archive stays valid
        archive.write(bytes(4))
    job = run_job(
        {"uses": ACTION, "with": {"mode": "review"}}, PATH=create_container_path(tmp_path / "bin", downloader)
    )
    assert job.failed and expected_cause in job.log, job.log


def test_names_the_missing_downloader(run_job, tmp_path):
    job = run_job(INSTALL_STEP, PATH=create_container_path(tmp_path / "bin"))
    assert "neither curl nor wget" in job.log


@pytest.mark.usefixtures("missing_uv")
@pytest.mark.parametrize(
    ("inputs", "workflow_name", "event_name", "expected_level"),
    [
        ({"log": "e2e.log"}, "e2e.yml", "push", "warning"),
        ({"log": "e2e.log"}, "e2e.yml", "workflow_run", "warning"),
        ({"mode": "heal", "log": "e2e.log"}, "e2e.yml", "push", "warning"),
        ({}, "e2e.yml", "push", "warning"),
        ({"mode": "install"}, "e2e.yml", "push", "warning"),
        ({"mode": "install"}, "locator-healer-baseline.yml", "push", "error"),
        ({"mode": "heal", "run-id": "1"}, "heal.yml", "push", "error"),
        ({}, "heal.yml", "workflow_run", "error"),
        ({"mode": "publish"}, "e2e.yml", "push", "error"),
        ({"mode": "review"}, "e2e.yml", "push", "error"),
    ],
)
def test_failed_installation_fails_only_a_dedicated_job(run_job, inputs, workflow_name, event_name, expected_level):
    step = {"id": "healer", "uses": ACTION, "with": inputs}
    job = run_job(step, workflow_name=workflow_name, event_name=event_name)
    assert job.failed == (expected_level == "error"), job.log
    assert f"::{expected_level} title=locator-healer::The installation failed" in job.log
    assert "The installation failed" in job.summary
    assert "actions/cache/save" not in job.used_actions
    assert job.steps["healer"]["outputs"]["proposed"] == "0"


@pytest.mark.usefixtures("missing_uv")
@pytest.mark.parametrize(
    ("arguments", "expected_status"),
    [
        ("record --out baseline -- bash -c 'exit 0'", 0),
        ("record -- bash -c 'exit 7' --", 7),
        ("record --", 2),
        ("audit", 2),
    ],
)
def test_record_runs_its_command_after_a_failed_installation(run_job, arguments, expected_status):
    command = f'set +e; locator-healer {arguments}; echo "status=$?" >>"$GITHUB_OUTPUT"'
    job = run_job(INSTALL_STEP, {"id": "record", "run": command})
    assert job.steps["record"]["outputs"] == {"status": str(expected_status)}, job.log


def test_every_supported_target_has_a_checksum_for_the_pinned_version():
    script = (ROOT / "scripts/action-setup").read_text()
    version = re.search(r"(?m)^uv_version=(\S+)", script)[1]
    expected_assets = {f"{version}/uv-{target}.tar.gz" for target in re.findall(r"64\) echo (\S+)", script)}
    assert set(re.findall(r"(?m)^[0-9a-f]{64}  (\S+)$", (ROOT / "uv-checksums.txt").read_text())) == expected_assets
