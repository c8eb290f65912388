"""The Action's steps one at a time, for the cases that need no browser."""

import json
import re
from types import SimpleNamespace

import pytest

from locator_healer.action import checkout_analyzer, heal_step, job
from locator_healer.action.steps import run_step
from locator_healer.core.outcomes import Reason
from locator_healer.repair.context import HealResult
from locator_healer.reporting.report_directory import write_report
from tests.reporting.samples import build_report_with_text
from tests.support.flaky_faults import create_python_path
from tests.support.projects import run_git_command, write_files
from tests.support.review import (
    HEAL_BRANCH,
    LOGIN,
    SEARCH,
    SPEC,
    build_runner_log,
    make_edit,
    make_refusal,
    make_report,
    zip_files,
)

FAILED_LOG = build_runner_log(["searches"], "logs in")
RETRIED_LOG = FAILED_LOG.replace("1 failed", "1 flaky")
PREVIEW_SETTINGS = "preview: {allowed-hosts: ['*.preview.invalid']}"


@pytest.fixture
def run_action_step(harness, repo, tmp_path, monkeypatch, capsys):
    """Return a function that runs a step in a checkout of `feature`, inside `run` or afterwards on `event`."""
    checkout = tmp_path / "checkout"
    run_git_command(tmp_path, "clone", "--quiet", "--branch=feature", repo.storage.path, checkout)
    monkeypatch.chdir(checkout)

    def run_with_inputs(name, run, event=None, event_name="pull_request", permissions=None, **inputs):
        write_files(tmp_path, {"event.json": json.dumps(event.payload if event else {}), "output": "", "summary": ""})
        default_inputs = {
            "work": tmp_path,
            "mode": "heal-and-publish",
            "token": repo.github.token(permissions=permissions),
        }
        variables = {
            "API_URL": repo.github.api_url,
            "SERVER_URL": repo.github.server_url,
            "REPOSITORY": repo.name,
            "EVENT_NAME": event.name if event else event_name,
            "EVENT_PATH": tmp_path / "event.json",
            "RUN_ID": 1 if event else run["id"],
            "JOB": "e2e",
            "SHA": run["head_sha"],
            "OUTPUT": tmp_path / "output",
            "STEP_SUMMARY": tmp_path / "summary",
        }
        with monkeypatch.context() as patch:
            for prefix, values in (("GITHUB", variables), ("LOCATOR_HEALER", default_inputs | inputs)):
                for key, value in values.items():
                    patch.setenv(f"{prefix}_{key.upper()}", str(value))
            job.load_event_payload.cache_clear()
            exit_status = run_step(name)
        outputs = dict(line.split("=", 1) for line in (tmp_path / "output").read_text().splitlines())
        run_inputs = json.loads((tmp_path / "inputs.json").read_text()) if outputs.get("heal") else None
        summary = (tmp_path / "summary").read_text()
        return SimpleNamespace(
            exit_status=exit_status,
            outputs=outputs,
            run_inputs=run_inputs,
            summary=summary,
            log=capsys.readouterr().out,
        )

    return run_with_inputs


def add_failed_run(repo, branch="feature", **fields):
    return repo.add_run(branch, jobs={"e2e": ("failure", FAILED_LOG)}, **fields)


def test_passing_job_heals_nothing_but_expires_proposals(run_action_step, harness, repo, tmp_path):
    harness.publish_failure(LOGIN)
    repo.github.advance_clock(days=15)
    write_files(tmp_path, {"passed.log": build_runner_log()})
    result = run_action_step("gather", repo.add_run("feature", None), log=tmp_path / "*.log")
    assert (result.exit_status, result.outputs, harness.pull.state) == (0, {}, "closed")


def test_github_error_does_not_fail_a_passing_job(run_action_step, repo, tmp_path):
    result = run_action_step("gather", repo.add_run("feature", None), permissions={}, log=tmp_path / "none.log")
    assert result.exit_status == 0 and "No file matches" in result.log and "not checked for expiry" in result.log


def test_step_without_a_log_reports_the_missing_input(run_action_step, repo):
    result = run_action_step("gather", repo.add_run("feature", None))
    assert (
        result.exit_status == 2
        and "::error title=locator-healer::A step cannot download the log of its own job" in result.log
    )


def test_passing_run_is_healed_only_after_a_retry(run_action_step, repo):
    passed_run = repo.add_run("feature", "success", {"e2e": ("success", build_runner_log())})
    assert run_action_step("review", passed_run, passed_run.event).outputs == {}
    retried_run = repo.add_run("feature", "success", {"e2e": ("success", RETRIED_LOG)})
    assert run_action_step("review", retried_run, retried_run.event).outputs == {
        "run-id": str(retried_run["id"]),
        "commit": repo.get_branch_sha("feature"),
    }
    run_inputs = run_action_step("gather", retried_run, retried_run.event).run_inputs
    assert run_inputs["flaky_logs"] and not run_inputs["failure_logs"]


def test_run_that_passed_on_its_second_attempt_is_flaky(run_action_step, repo):
    run = add_failed_run(repo)
    rerun_event = repo.rerun_workflow(run, "success", {"e2e": ("success", build_runner_log())})
    assert run_action_step("gather", run, rerun_event).run_inputs["flaky_logs"]


def test_failures_are_read_from_artifacts_when_the_log_shows_none(run_action_step, repo):
    run = repo.add_run("feature", artifacts={"test-results": zip_files({"e2e.log": FAILED_LOG})})
    assert run_action_step("gather", run, run.event).run_inputs["failure_logs"]


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        ({"head_repository": {"full_name": "outsider/shop"}}, "from a fork"),
        ({"head_branch": HEAL_BRANCH}, "own branch"),
        ({"actor": {"login": "dependabot[bot]", "type": "Bot"}}, "Dependabot"),
    ],
)
def test_untrusted_run_is_skipped(run_action_step, repo, fields, expected_message):
    run = add_failed_run(repo, **fields)
    result = run_action_step("gather", run, run.event)
    assert (result.exit_status, result.outputs) == (0, {}) and expected_message in result.log


def test_fork_run_is_healed_only_on_pull_request_and_never_published(run_action_step, repo, tmp_path):
    run = add_failed_run(repo, head_repository={"full_name": "outsider/shop"})
    assert run_action_step("gather", run, event_name="pull_request_target").run_inputs is None
    assert run_action_step("gather", run).run_inputs
    write_report(tmp_path / "report", make_report(LOGIN), {}, b"")
    assert "Apply heal.patch" in run_action_step("publish", run, report=tmp_path / "report").log
    assert repo.github.list_write_operations() == []


def test_checkout_of_another_commit_is_refused(run_action_step, repo):
    run = add_failed_run(repo, "main")
    result = run_action_step("gather", run, run.event)
    assert result.exit_status == 2 and f"ref: {run['head_sha']}" in result.log


def test_preview_is_found_unless_it_serves_another_commit(run_action_step, repo):
    repo.commit("main", {".github/locator-healer.yml": PREVIEW_SETTINGS})
    repo.add_deployment(repo.get_branch_sha("feature"), "https://one.preview.invalid")
    run = add_failed_run(repo)
    assert run_action_step("gather", run, run.event).run_inputs["preview_url"] == "https://one.preview.invalid"
    assert (
        "does not record which commit"
        in run_action_step("gather", run, preview_url="https://two.preview.invalid").run_inputs["notes"][0]
    )
    repo.add_deployment(repo.get_branch_sha("main"), "https://one.preview.invalid")
    result = run_action_step("gather", run, run.event)
    assert result.exit_status == 2 and "shows commit" in result.summary


def test_reports_of_several_jobs_are_published_together_but_not_in_a_dry_run(run_action_step, harness, repo, tmp_path):
    for edit in (LOGIN, SEARCH):
        write_report(tmp_path / "reports" / edit.id, make_report(edit), {}, b"")
    run = add_failed_run(repo)
    assert "#login-btn" in run_action_step("publish", run, report=tmp_path / "reports", dry_run="True").summary
    assert run_action_step("review", run, repo.comment(1, "/heal retry"), dry_run="true").exit_status == 0
    assert run_action_step("publish", run, report=tmp_path / "reports", dry_run="yes").exit_status == 2
    assert repo.github.list_write_operations() == []
    assert run_action_step("publish", run, report=tmp_path / "reports").outputs == {
        "pull-request": "2",
        "url": f"{repo.url}/pull/2",
    }
    assert "2 locators healed" in harness.pull.body


def test_verified_edits_are_published_when_the_time_budget_ends(run_action_step, harness, repo, monkeypatch):
    report = make_report(LOGIN, make_refusal("searches", Reason.LIMIT_REACHED), notes=("The time budget ended.",))
    heal_options = []
    monkeypatch.setattr(
        checkout_analyzer, "heal_checkout", lambda options: heal_options.append(options) or HealResult(report, {}, b"")
    )
    run = add_failed_run(repo)
    run_action_step("gather", run)
    result = run_action_step("heal", run, preview_headers="x-bypass: open: sesame\r\nx-unset:\n")
    run_action_step("publish", run, report=result.outputs["report"])
    assert LOGIN.chosen_option.locator in repo.read(HEAL_BRANCH, SPEC).decode()
    assert "limit-reached" in harness.pull.body and "The time budget ended" in harness.pull.body
    assert heal_options[0].preview_headers == {"x-bypass": "open: sesame"}


def test_failed_and_flaky_tests_of_one_run_share_the_pull_request(
    run_action_step, harness, repo, tmp_path, monkeypatch
):
    monkeypatch.setattr(checkout_analyzer, "heal_checkout", lambda _: HealResult(make_report(LOGIN), {}, b""))
    statement = (
        "from locator_healer.repair.context import HealResult; from tests.support import review; "
        "return HealResult(review.make_report(review.SEARCH, trigger='flaky'), {}, b'')"
    )
    monkeypatch.setenv("PYTHONPATH", create_python_path(tmp_path / "mock", statement))
    retried_log = build_runner_log([], "searches").replace("1 failed", "1 flaky")
    run = repo.add_run(
        "feature",
        jobs={"e2e (1)": ("failure", FAILED_LOG.replace("searches", "a")), "e2e (2)": ("success", retried_log)},
    )
    run_action_step("gather", run)
    outputs = run_action_step("heal", run).outputs
    run_action_step("publish", run, report=outputs["report"])
    assert outputs["proposed"] == "2" and "2 locators healed" in harness.pull.body


@pytest.mark.parametrize("reason", [Reason.VERIFIED, Reason.ASSERTION_TARGET])
def test_annotation_shows_the_source_change_instead_of_the_resolved_locator(tmp_path, monkeypatch, capsys, reason):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    edit = make_edit("opens", "row-", "item-", reason=reason, code="page.getByTestId(`row-${id}`).click();")
    option = edit.chosen_option.copy_with(locator="getByTestId('item-7')")
    heal_step.write_job_report(make_report(edit.copy_with(options=(option,))))
    _, annotation = capsys.readouterr().out.splitlines()
    assert annotation.endswith(": getByTestId(`row-${id}`) → getByTestId(`item-${id}`)")


def test_untrusted_text_cannot_inject_a_workflow_command(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    heal_step.write_job_report(build_report_with_text("a,line=9::b%0A\r\n::add-mask::c\n ##[error]d"))
    headline, *annotations = capsys.readouterr().out.splitlines()
    assert annotations and "::" not in headline
    for line in annotations:
        assert re.match(r"::(notice|warning) title=locator-healer,file=[^,:]+,line=\d+::", line)
        assert "##[" not in line and "%0A" not in line
