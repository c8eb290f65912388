"""The App names each input that it could not use, and keeps a finished heal whatever follows it."""

import sys

import pytest

from locator_healer.runners.processes import run_captured
from locator_healer.server import heal_launcher
from tests.support.app.github import list_bot_replies
from tests.support.app.shop import SOURCE_BRANCH, create_shop_repository
from tests.support.baselines import save_shard
from tests.support.flaky_faults import FAULTS, create_python_path
from tests.support.labeled_logs import LOGS_DIRECTORY
from tests.support.projects import create_project
from tests.support.review import SPEC, SPEC_SOURCE, build_runner_log, zip_files

FAILED_JOB = {"e2e (1)": ("failure", build_runner_log([], "logs in"))}
SHORT_TIMEOUT_MAIN = """from pathlib import Path
from locator_healer.server import artifact_analyzer, heal_subprocess
artifact_analyzer.ArtifactAnalyzer.get_flaky_timeout = lambda self: 1
heal_subprocess.main(Path.cwd())
"""
EXPECTED_CAUSES = {
    "input error": "The trace is damaged.",
    "exception": "crashed with exit status 1",
    "crash": "crashed with exit status -9",
    "timeout": "Raise the setting `job-minutes`",
}


@pytest.fixture
def repo(app, tmp_path):
    return create_shop_repository(app.github, "acme/shop", create_project(tmp_path / "project", {SPEC: SPEC_SOURCE}))


@pytest.fixture
def heal_run(repo, run_heal_job):
    """Heal a failed run with `jobs`, and return the App's comment."""

    def heal_jobs(jobs):
        run_heal_job(repo, repo.add_run(SOURCE_BRANCH, jobs=jobs))
        (comment,) = list_bot_replies(repo)
        return comment

    return heal_jobs


@pytest.mark.parametrize("fault", FAULTS)
def test_heal_is_published_when_flaky_analysis_fails(heal_run, tmp_path, monkeypatch, fault):
    python_path = create_python_path(tmp_path / "fault", FAULTS[fault])

    def run_with_fault(command, directory, environment, *arguments):
        if fault == "timeout":
            command = [sys.executable, "-c", SHORT_TIMEOUT_MAIN]
        return run_captured(command, directory, {**environment, "PYTHONPATH": python_path}, *arguments)

    monkeypatch.setattr(heal_launcher, "run_captured", run_with_fault)
    retried = build_runner_log([], "searches").replace("1 failed", "1 flaky")
    comment = heal_run({"e2e": ("failure", FAILED_JOB["e2e (1)"][1] + retried)})
    assert "logs in" in comment
    assert "Flaky tests were not analyzed" in comment and EXPECTED_CAUSES[fault] in comment
    assert "planted" not in comment


def test_downloaded_baseline_is_loaded_without_its_damaged_shard(heal_run, repo, tmp_path):
    shard = save_shard(tmp_path / "recorded", SPEC, "logs in")
    artifact = zip_files({shard.name: shard.read_text(), "baseline-bad.json": "{"})
    repo.add_run("main", "success", artifacts={"locator-healer-baseline": artifact})
    comment = heal_run(FAILED_JOB)
    assert "files skipped: 1" in comment and "no entry" not in comment and "no readable entry" not in comment


def test_locator_error_in_global_setup_is_reported(heal_run):
    comment = heal_run({"e2e": ("failure", (LOGS_DIRECTORY / "outside-tests" / "pw166-global-setup.log").read_text())})
    assert "global-setup.js:5" in comment and "Sign in" in comment
