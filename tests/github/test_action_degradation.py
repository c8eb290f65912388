"""The Action names each input that it could not use, and keeps a finished heal whatever follows it."""

import json
from pathlib import Path

import pytest

from locator_healer.action import checkout_analyzer
from locator_healer.automation.publishing import publish_report
from locator_healer.core.redaction import Redactor
from locator_healer.healing.run_errors import build_run_error_results
from locator_healer.logs.model import RunError
from locator_healer.repair.context import HealResult
from locator_healer.review.state import ReportBundle
from tests.github.test_action_steps import FAILED_LOG, RETRIED_LOG, add_failed_run, run_action_step  # noqa: F401
from tests.support.baselines import save_shard
from tests.support.flaky_faults import FAULTS, create_python_path
from tests.support.labeled_logs import LOGS_DIRECTORY
from tests.support.projects import run_git_command
from tests.support.review import LOGIN, SEARCH, SPEC, build_runner_log, make_report, zip_files

# ruff: noqa: F811

EXPECTED_CAUSES = {
    "input error": "The trace is damaged.",
    "exception": "crashed with exit status 1",
    "crash": "crashed with exit status -9",
    "timeout": "was stopped after",
}


@pytest.fixture
def mock_heal(monkeypatch):
    """Replace the runner's part of a heal with one edit, and keep the notes on its inputs."""

    def heal_with_one_edit(parsed_logs, runner, files, context):
        return HealResult(make_report(LOGIN, notes=context.notes), {}, b"")

    monkeypatch.setattr("locator_healer.healing.checkout_heal.heal_failures", heal_with_one_edit)


@pytest.mark.parametrize("fault", FAULTS)
def test_heal_is_published_when_flaky_analysis_fails(run_action_step, harness, repo, tmp_path, monkeypatch, fault):
    monkeypatch.setattr(checkout_analyzer, "heal_checkout", lambda _: HealResult(make_report(LOGIN), {}, b""))
    monkeypatch.setenv("PYTHONPATH", create_python_path(tmp_path / "fault", FAULTS[fault]))
    if fault == "timeout":
        monkeypatch.setattr(checkout_analyzer, "GRACE_SECONDS", 1 - harness.settings.time_budget_minutes * 60)
    retried_log = build_runner_log([], "searches").replace("1 failed", "1 flaky")
    jobs = {"e2e (1)": ("failure", FAILED_LOG.replace("searches", "a")), "e2e (2)": ("success", retried_log)}
    run = repo.add_run("feature", jobs=jobs)
    run_action_step("gather", run)
    result = run_action_step("heal", run)
    assert (result.exit_status, result.outputs["proposed"]) == (0, "1")
    assert EXPECTED_CAUSES[fault] in result.log
    run_action_step("publish", run, report=result.outputs["report"])
    assert "1 locator healed" in harness.pull.body and EXPECTED_CAUSES[fault] in harness.pull.body


def test_flaky_analysis_failure_does_not_fail_a_passing_job(run_action_step, harness, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", create_python_path(tmp_path / "fault", FAULTS["exception"]))
    run = repo.add_run("feature", "success", {"e2e": ("success", RETRIED_LOG)})
    run_action_step("gather", run)
    result = run_action_step("heal", run)
    assert result.exit_status == 0 and "Flaky tests were not analyzed" in result.summary


def test_unreadable_log_of_a_passing_job_does_not_stop_the_heal(run_action_step, harness, repo):
    run = repo.add_run(
        "feature", jobs={"e2e (1)": ("failure", FAILED_LOG), "e2e (2)": ("success", "<testsuites >" * 200)}
    )
    result = run_action_step("gather", run)
    assert result.run_inputs["failure_logs"] and "Flaky tests were not analyzed" in result.summary


def test_downloaded_baseline_is_loaded_without_its_damaged_shard(run_action_step, harness, repo, tmp_path, mock_heal):
    shard = save_shard(tmp_path / "recorded", SPEC, "logs in")
    artifact = zip_files({shard.name: shard.read_text(), "baseline-bad.json": "{"})
    repo.add_run("main", "success", artifacts={"locator-healer-baseline": artifact})
    run = add_failed_run(repo)
    run_action_step("gather", run)
    result = run_action_step("heal", run)
    (note,) = (note for note in read_notes(result) if "baseline" in note)
    assert "is incomplete (files skipped: 1)" in note and "baseline-bad.json is damaged" in note
    assert "files skipped: 1" in result.summary


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [({}, "no recent successful run on `main`"), ({"baseline": "cache/baseline"}, "`cache/baseline` in the input")],
)
def test_absent_baseline_is_a_note(run_action_step, harness, repo, mock_heal, inputs, expected):
    run = add_failed_run(repo)
    run_action_step("gather", run, **inputs)
    assert any(expected in note for note in read_notes(run_action_step("heal", run)))


def test_checkout_without_the_base_branch_is_a_note(run_action_step, harness, repo, tmp_path, mock_heal):
    run_git_command(tmp_path / "checkout", "branch", "--delete", "--remotes", "origin/main")
    run = add_failed_run(repo)
    run_action_step("gather", run)
    assert any(
        "`origin/main`" in note and "fetch-depth: 0" in note for note in read_notes(run_action_step("heal", run))
    )


def test_error_outside_any_test_is_annotated(run_action_step, harness, repo):
    log = LOGS_DIRECTORY / "outside-tests" / "pw166-global-setup.log"
    result = run_action_step("gather", repo.add_run("feature", None), log=log)
    assert result.exit_status == 0 and "Nothing to heal" not in result.log
    assert "::warning title=locator-healer,file=global-setup.js,line=5::" in result.log
    assert "Sign in" in result.summary


def test_error_outside_any_test_keeps_the_open_proposal(harness):
    harness.publish_failure(LOGIN)
    bundle = harness.build_report_bundle()
    results = build_run_error_results([RunError("Timeout", "global-setup.js", 5, "#a")], Redactor())
    report = bundle.report.model_copy(update={"results": results})
    publish_report(harness.client, ReportBundle(report, {}, bundle.origin), harness.settings)
    assert harness.pull.state == "open" and "1 locator healed" in harness.pull.body


def test_flaky_report_keeps_the_notes_of_the_same_run(harness, repo):
    run = repo.add_run("feature")
    harness.publish_failure(LOGIN, run=run, notes=("No baseline was used.",))
    harness.publish_failure(SEARCH, run=run, part="flaky", trigger="flaky")
    assert "No baseline was used." in harness.pull.body


def read_notes(result):
    return json.loads(Path(result.outputs["report"], "report.json").read_bytes())["notes"]
