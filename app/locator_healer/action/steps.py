"""The four steps that action.yml runs."""

from collections.abc import Iterable
from pathlib import Path

from locator_healer.action import heal_inputs, job
from locator_healer.automation import events
from locator_healer.automation.publishing import load_report_bundle, publish_report
from locator_healer.automation.reconciliation import ReconcileInput, ReconcileResult, reconcile_proposal
from locator_healer.automation.run_inputs import RunInputCollector, RunInputs
from locator_healer.core.errors import InputError
from locator_healer.github.client import GitHubClient
from locator_healer.github.files import load_default_branch_settings
from locator_healer.github.models import WorkflowRun
from locator_healer.github.run_jobs import FINISHED_CONCLUSIONS
from locator_healer.github.runs import build_run_origin, get_run
from locator_healer.reporting.escape import escape_markdown_with_code
from locator_healer.reporting.pull_request import render_pull_request
from locator_healer.reporting.report_directory import JSON_FILENAME
from locator_healer.review.branches import get_source_branch
lazy from locator_healer.action.heal_step import run_heal_step

INPUTS_FILENAME = "inputs.json"
JOB_KEY_FILENAME = "job.txt"  # in a report directory: the job that wrote it, which distinguishes shards
MAX_REPORTS = 256  # the maximum number of jobs in a matrix


def run_step(name: str) -> int:
    work_directory = job.get_work_directory()
    steps = {
        "gather": _run_gather_step,
        "heal": _run_heal_step,
        "publish": _run_publish_step,
        "review": _run_review_step,
    }
    try:
        steps[name](work_directory)
    except InputError as error:
        job.write_annotation("error", str(error))
        job.append_summary(f"**locator-healer** stopped: {escape_markdown_with_code(str(error))}")
        return 2
    return 0


def _run_gather_step(work_directory: Path) -> None:
    checks_expiry = not job.is_dry_run() and job.get_input("mode") == "heal-and-publish"
    logs = heal_inputs.select_logs_from_files(job.get_input("log")) if job.get_input("log") else None
    with job.create_client() as client:
        if logs is None or logs.has_failed_or_flaky_tests:
            run = get_run(client, job.get_failed_run_id())
            if skip_reason := heal_inputs.get_skip_reason(client, run):
                job.write_annotation("notice", skip_reason)
                return
            collector = RunInputCollector(client, run, work_directory)
            logs = logs or heal_inputs.select_logs_from_run(client, run, collector)
            if logs.has_failed_or_flaky_tests:
                inputs = heal_inputs.collect_inputs(client, run, collector, logs)
                (work_directory / INPUTS_FILENAME).write_text(inputs.model_dump_json(), encoding="utf-8")
                job.set_outputs(heal="true")
                return
        if not logs.summary.run_errors:
            job.log_message("Nothing to heal: no test failed, and none needed a retry.")
        if checks_expiry:
            _check_expiry(client)


def _check_expiry(client: GitHubClient) -> None:
    """Reconcile the branch's proposal on ordinary runs too, because GitHub disables idle scheduled workflows."""
    try:
        run = get_run(client, job.get_failed_run_id())
        if run.head_branch and not get_source_branch(run.head_branch) and not heal_inputs.is_from_fork(client, run):
            reconcile_proposal(client, load_default_branch_settings(client), run.head_branch, ReconcileInput())
    except InputError as error:  # must not fail a passing job
        job.write_annotation("warning", f"This branch's proposal was not checked for expiry. {error}")


def _run_heal_step(work_directory: Path) -> None:
    inputs = RunInputs.model_validate_json((work_directory / INPUTS_FILENAME).read_bytes())
    run_heal_step(inputs, work_directory / "report", JOB_KEY_FILENAME)


def _run_publish_step(_: Path) -> None:
    if not job.get_input("report"):
        raise InputError(
            "The mode `publish` needs the input `report`: the directory in the output `report` of the mode `heal`."
        )
    reports_directory = Path(job.get_input("report"))
    reports = sorted((path.parent for path in reports_directory.rglob(JSON_FILENAME)), key=lambda path: path.parts)
    if len(reports) > MAX_REPORTS:
        raise InputError(f"{reports_directory} holds more reports than the limit of {MAX_REPORTS}. Use fewer shards.")
    if not reports:
        job.log_message(f"Nothing to publish: there is no {JSON_FILENAME} in {reports_directory}.")
        return
    with job.create_client() as client:
        run, settings = get_run(client, job.get_failed_run_id()), load_default_branch_settings(client)
        if heal_inputs.is_from_fork(client, run) or not run.head_branch or get_source_branch(run.head_branch):
            job.write_annotation(
                "notice", "A pull request is opened only for a branch of this repository. Apply heal.patch."
            )
            return
        # The branch and commit come from GitHub, because the repository's code could have changed the report.
        bundles = (load_report_bundle(report, build_run_origin(run, _read_job_key(report))) for report in reports)
        if job.is_dry_run():
            for bundle in bundles:
                job.append_summary(
                    render_pull_request(bundle.report, run.head_branch, settings.model_copy(update={"images": False}))
                )
            job.log_message("This is a dry run: the job summary shows what would be published.")
            return
        result = [publish_report(client, bundle, settings) for bundle in bundles][-1]
    job.set_outputs(pull_request=result.proposal.pull or "", url=result.url)
    _report_results([result])


def _read_job_key(report: Path) -> str:
    for path in (report / JOB_KEY_FILENAME, report.parent / JOB_KEY_FILENAME):
        if path.is_file():
            return path.read_text(encoding="utf-8", errors="replace")[:200]
    return report.name


def _run_review_step(work_directory: Path) -> None:
    event_name, own_workflow = job.get_event_name(), job.get_current_workflow_path()
    with job.create_client() as client:
        settings = load_default_branch_settings(client)
        if job.is_dry_run():
            job.log_message("This is a dry run: commands, labels and expiry are not processed.")
            results = []
        elif event_name in ("schedule", "workflow_dispatch"):
            results = events.reconcile_all_proposals(client, settings, own_workflow)
        else:
            results = events.handle_event(client, event_name, job.load_event_payload(), settings, own_workflow)
        _report_results(results)
        runs = [get_run(client, run_id) for result in results for run_id in result.retry_run_ids]
        if event_name == "workflow_run":
            runs.insert(0, WorkflowRun.model_validate(job.load_event_payload()["workflow_run"]))
        for run in runs:
            if skip_reason := heal_inputs.get_skip_reason(client, run):
                job.log_message(skip_reason)
            elif run.conclusion in FINISHED_CONCLUSIONS:
                collector = RunInputCollector(client, run, work_directory / str(run.id))
                if heal_inputs.select_logs_from_run(client, run, collector).has_failed_or_flaky_tests:
                    job.set_outputs(run_id=run.id, commit=run.head_sha)
                    return


def _report_results(results: Iterable[ReconcileResult]) -> None:
    for result in results:
        job.log_message(result.summary)
        if result.url:
            job.append_summary(f"**locator-healer**: [see the proposal]({result.url}).")
        for warning in result.warnings:
            job.write_annotation("warning", warning)
            job.append_summary(f"> [!WARNING]\n> {warning}")
