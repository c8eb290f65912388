"""No canary reaches a baseline, report, terminal or screenshot, with any runner. The pages show them wherever they can.

Each canary is available from one source only. Most are too short to be recognized by their format, so the tests fail
if that source is not read.
"""

import hashlib
import json
import shutil
from types import SimpleNamespace

import pytest
from PIL import Image

from locator_healer.reporting.report_directory import load_report
from tests.support.demo import start_node_server
from tests.support.projects import FIXTURES, create_project, run_command, run_healer

pytestmark = pytest.mark.timeout(900)  # the first test of each runner waits for four runs of its suite

SECRETS_DIRECTORY = FIXTURES / "secrets"
CANARY_COLOR = (0, 200, 0)
SHORT_CANARY_NAMES = (
    *("TYPED_PASSWORD", "COOKIE_SECRET", "HEADER_SECRET", "HIDDEN_INPUT_SECRET", "PREFILLED_SECRET", "QUERY_TOKEN"),
    *("ECHOED_QUERY_TOKEN", "PATH_TOKEN", "STORAGE_TOKEN", "SERVICE_API_KEY", "WEBHOOK_SECRET", "EXCEPTION_TOKEN"),
)
CANARIES = {
    **{name: hashlib.sha256(name.encode()).hexdigest()[:16] for name in SHORT_CANARY_NAMES},
    "ROW_API_KEY": "rk7Gq2Zx9Vw4Tn8Bd3Kf",
    # No source holds these two.
    **{name: hashlib.sha256(name.encode()).hexdigest()[:32] for name in ("LABEL_API_KEY", "RECOVERY_SECRET")},
    "PLAIN_PASSWORD": "marmalade",
}
TEST_COUNT = 15
ENVIRONMENT = {"APP_ENV": "production", "NO_COLOR": "1"}
RUNNERS = ("playwright", "cypress", "replay", "snapshot")


def serve_canaries(project, version):
    return start_node_server(SECRETS_DIRECTORY / "server.mjs", version, project / "canaries.json")


def run_and_save_output(project, output_directory, command, *arguments, **variables):
    """Run a healer command, and save its output in `output_directory`."""
    process = run_healer(project, command, *arguments, **ENVIRONMENT, **variables)
    assert process.returncode == 0, process.stdout + process.stderr
    output_directory.mkdir(exist_ok=True)
    (output_directory / f"{command}.txt").write_text(process.stdout + process.stderr, encoding="utf-8")


def record_and_fail(directory, framework, files, command, failing_options=()):
    """Record a baseline on the old site, and save the log of a run on the new site."""
    files = {"canaries.json": json.dumps(CANARIES), **files}
    runner = "cypress" if framework == "cypress" else "playwright-newest"
    project = create_project(directory / "project", files, copy=SECRETS_DIRECTORY / framework, runner=runner)
    output_directory, log = directory / "outputs", directory / "failed.log"
    with serve_canaries(project, "old") as url:
        arguments = ("--out", output_directory / "baseline", "--", *command)
        run_and_save_output(project, output_directory, "record", *arguments, BASE_URL=url, CYPRESS_BASE_URL=url)
    with serve_canaries(project, "new") as url:
        process = run_command(project, *command, *failing_options, BASE_URL=url, CYPRESS_BASE_URL=url, **ENVIRONMENT)
    log.write_text(process.stdout, encoding="utf-8")
    run_and_save_output(project, output_directory, "triage", "--json", log)
    return SimpleNamespace(project=project, log=log, output_directory=output_directory)


def run_heal(failed_run, project, output_directory, *arguments, **variables):
    baseline = failed_run.output_directory / "baseline"
    arguments = ("--log", failed_run.log, "--baseline", baseline, "--out", output_directory / "report", *arguments)
    run_and_save_output(project, output_directory, "heal", *arguments, **variables)
    return output_directory


def heal_on_preview(failed_run):
    with serve_canaries(failed_run.project, "new") as url:
        return run_heal(failed_run, failed_run.project, failed_run.output_directory, "--preview-url", url)


def heal_from_traces(failed_run, directory, *arguments):
    """The suite cannot run without node_modules, so the variable that its config sets comes from the environment."""
    project = shutil.copytree(failed_run.project, directory / "project", ignore=shutil.ignore_patterns("node_modules"))
    arguments = ("--artifacts", project / "test-results", *arguments)
    return run_heal(failed_run, project, directory / "outputs", *arguments, SERVICE_API_KEY=CANARIES["SERVICE_API_KEY"])


@pytest.fixture(scope="module")
def failed_playwright_run(tmp_path_factory):
    files = {".env": "".join(f"{name}={CANARIES[name]}\n" for name in ("ROW_API_KEY", "WEBHOOK_SECRET"))}
    command = ("npx", "playwright", "test")
    return record_and_fail(tmp_path_factory.mktemp("playwright"), "playwright", files, command, ["--trace=on"])


@pytest.fixture(scope="module")
def playwright_outputs(failed_playwright_run):
    return heal_on_preview(failed_playwright_run)


@pytest.fixture(scope="module")
def snapshot_outputs(failed_playwright_run, tmp_path_factory):
    return heal_from_traces(failed_playwright_run, tmp_path_factory.mktemp("snapshot"))


@pytest.fixture(scope="module")
def replay_outputs(failed_playwright_run, tmp_path_factory):
    with serve_canaries(failed_playwright_run.project, "new") as url:
        return heal_from_traces(failed_playwright_run, tmp_path_factory.mktemp("replay"), "--preview-url", url)


@pytest.fixture(scope="module")
def cypress_outputs(tmp_path_factory):
    files = {"cypress.env.json": json.dumps({"webhook": {"secret": CANARIES["WEBHOOK_SECRET"]}})}
    command = ("npx", "cypress", "run")
    return heal_on_preview(record_and_fail(tmp_path_factory.mktemp("cypress"), "cypress", files, command))


@pytest.fixture(params=RUNNERS)
def outputs(request):
    directory = request.getfixturevalue(f"{request.param}_outputs")
    return SimpleNamespace(runner=request.param, directory=directory, report=load_report(directory / "report"))


def read_colors(path):
    image = Image.open(path).convert("RGB")
    return {color for _, color in image.getcolors(image.width * image.height)}


def get_chosen_locator(report, title):
    [result] = [result for result in report.results if title in result.test.title]
    edits = [edit for edit in report.edits if edit.id in result.edits]
    assert edits, result.summary
    return edits[0].chosen_option.locator


def test_outputs_contain_edits_and_refusals_for_all_tests(outputs):
    assert outputs.report.method == ("rehearsal" if outputs.runner in ("playwright", "cypress") else outputs.runner)
    assert len(outputs.report.results) == TEST_COUNT
    assert len(outputs.report.edits) >= 8
    assert any("/share/***" in result.summary for result in outputs.report.results)


def test_no_file_contains_a_canary(outputs):
    contents = {path: path.read_bytes() for path in outputs.directory.rglob("*") if path.is_file()}
    leaks = [
        (name, path.name)
        for name, canary in CANARIES.items()
        for path, content in contents.items()
        # A value may have been truncated or split before it was masked.
        if canary[:10].encode() in content or canary[-10:].encode() in content
    ]
    assert leaks == []


def test_no_screenshot_shows_a_canary(outputs):
    paths = list(outputs.directory.rglob("*.png"))
    assert sum("public" in path.name for path in paths) >= 8
    assert sum("public" not in path.name for path in paths) >= 8
    assert [path.name for path in paths if CANARY_COLOR in read_colors(path)] == []


def test_plain_words_stay_readable(outputs):
    [result] = [result for result in outputs.report.results if "plain words" in result.test.title]
    evidence = [sentence for edit in outputs.report.edits if edit.id in result.edits for sentence in edit.evidence]
    assert "Send Invoice to production" in " ".join(evidence)


def test_baseline_with_masked_token_matches_its_page(outputs):
    for title in ("in a table row", "in an accessible name"):
        assert "***" not in get_chosen_locator(outputs.report, title)
