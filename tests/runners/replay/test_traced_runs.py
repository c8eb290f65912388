"""Heals from the log and traces that real Playwright releases wrote, without running the suite again."""

import shutil
import zipfile
from contextlib import ExitStack
from functools import cache
from ipaddress import ip_network
from types import SimpleNamespace

import pytest

from locator_healer.browser.proxy import NetworkPolicy
from locator_healer.core.settings import Settings
from locator_healer.healing.artifact_heal import heal_from_artifacts
from locator_healer.logs.reader import read_logs
from locator_healer.repair.context import RepairContext
from locator_healer.runners.replay.target import ReplayTarget
from locator_healer.runners.snapshot.baseline import build_baseline_from_traces
from locator_healer.source.files import DirectoryFiles, MemoryFiles
from locator_healer.traces.index import TraceIndex
from tests.support.app.traced_suite import COOKIE, PAGE_OBJECT, PASSWORD, RUNNERS, SPEC, run_traced_suite
from tests.support.healing import hash_directory_contents, run_heal
from tests.support.sites import serve_site

NOT_YET_VERIFIED = "not-yet-verified"


@pytest.fixture(scope="module")
def get_traced_run(tmp_path_factory):
    with ExitStack() as stack:
        yield cache(lambda runner: stack.enter_context(run_traced_suite(tmp_path_factory.mktemp("run"), runner)))


@pytest.fixture
def latest_run(get_traced_run):
    return get_traced_run(RUNNERS[-1])


def heal_run(run, *titles, artifacts=None, files=None, target=None, settings=None, **context):
    summary = read_logs([run.log])
    summary = type(summary)(tuple(failure for failure in summary.failures if failure.test in titles or not titles))
    files, artifacts = files or DirectoryFiles(run.project), artifacts or run.results / "red"
    healed = heal_from_artifacts(summary, artifacts, files, RepairContext(**context), settings or Settings(), target)
    edits = {edit.id: edit for edit in healed.report.edits}
    return SimpleNamespace(
        report=healed.report,
        patch=healed.patch.decode(),
        results={result.test.title: result for result in healed.report.results},
        edits={result.test.title: [edits[edit_id] for edit_id in result.edits] for result in healed.report.results},
    )


def create_target(site):
    return ReplayTarget(site.url, NetworkPolicy(("127.0.0.1",), (ip_network("127.0.0.1/32"),)))


@pytest.mark.parametrize("runner", RUNNERS)
def test_snapshots_give_the_first_break_of_each_test(get_traced_run, runner):
    run = get_traced_run(runner)
    run.site.requests.clear()
    baseline = build_baseline_from_traces(TraceIndex(run.results / "green"), DirectoryFiles(run.project))
    healed = heal_run(run, baseline=baseline)

    assert (healed.report.method, healed.report.runs, run.site.requests) == ("snapshot", 0, [])
    assert {title: result.reason for title, result in healed.results.items()} == {
        "signs in": NOT_YET_VERIFIED,
        "sends the form": NOT_YET_VERIFIED,
        "a frame and a shadow root": NOT_YET_VERIFIED,
        "runs out of time": NOT_YET_VERIFIED,
        "shows the total": "assertion-target",
        "exports": "environment-failure",
    }
    assert "+    this.submit = page.getByTestId('log-in');" in healed.patch
    assert "'Send'" in healed.edits["sends the form"][0].chosen_option.locator
    assert "frameLocator('#editor').getByRole('button', { name: 'Save draft' })" in healed.patch
    assert not any(line.startswith("+") and "toHaveText" in line for line in healed.patch.splitlines())
    assert "`GET /api/reports` answered 503" in healed.results["exports"].summary
    assert not any(secret in healed.report.model_dump_json() for secret in (PASSWORD, COOKIE))


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_replay_continues_past_the_end_of_the_trace(get_traced_run, runner):
    run = get_traced_run(runner)
    healed = heal_run(run, "signs in", target=create_target(run.site))
    assert (healed.report.method, healed.results["signs in"].reason) == ("replay", NOT_YET_VERIFIED)
    assert [str(edit.location) for edit in healed.edits["signs in"]] == ["tests/shop.spec.js:12", "tests/sign-in.js:4"]
    assert "getByRole('link', { name: 'Open orders' })" in healed.patch


def test_a_healthy_preview_does_not_hide_the_outage_of_the_failed_run(latest_run):
    with serve_site({**latest_run.site.pages, "/api/reports": "[]"}) as preview:
        healed = heal_run(latest_run, "exports", target=create_target(preview))
    assert (healed.results["exports"].reason, healed.patch, preview.requests) == ("environment-failure", "", [])


def test_a_preview_on_which_the_old_locator_works_gets_no_edit(latest_run):
    with serve_site({"/contact": '<button class="c7">Send</button>'}) as preview:
        healed = heal_run(latest_run, "sends the form", target=create_target(preview))
    assert (healed.results["sends the form"].reason, healed.patch) == ("not-reproduced", "")


def test_a_blocked_preview_falls_back_to_the_snapshot(latest_run):
    latest_run.site.requests.clear()
    healed = heal_run(latest_run, "signs in", target=ReplayTarget(latest_run.site.url, NetworkPolicy(("127.0.0.1",))))
    assert (healed.report.method, healed.results["signs in"].reason, latest_run.site.requests) == (
        "snapshot",
        NOT_YET_VERIFIED,
        [],
    )
    assert any("private network, which the operator has not allowed" in note for note in healed.report.notes)


def test_lines_are_mapped_from_the_merge_commit_to_the_head(latest_run):
    moved = {"tests/shop.spec.js": f"// One\n// Two\n{SPEC}", "tests/sign-in.js": f"// One\n{PAGE_OBJECT}"}
    files = MemoryFiles({f"apps/web/{path}": text.encode() for path, text in moved.items()})
    healed = heal_run(latest_run, "signs in", artifacts=latest_run.results / "blob", files=files)
    assert [(str(edit.location), edit.reason) for edit in healed.report.edits] == [
        ("apps/web/tests/sign-in.js:5", NOT_YET_VERIFIED)
    ]


def test_an_ignored_test_is_not_replayed(latest_run):
    latest_run.site.requests.clear()
    healed = heal_run(
        latest_run, "signs in", target=create_target(latest_run.site), settings=Settings(ignore=("signs *",))
    )
    assert (healed.results["signs in"].reason, latest_run.site.requests) == ("opted-out", [])


def test_a_corrupt_trace_skips_only_its_own_test(latest_run, tmp_path):
    artifacts = shutil.copytree(latest_run.results / "red", tmp_path / "artifacts")
    trace = next(artifacts.glob("*signs-in*/trace.zip"))
    with zipfile.ZipFile(trace, "a") as archive:
        archive.writestr("9-trace.network", "{not json")
    healed = heal_run(latest_run, "signs in", "runs out of time", artifacts=artifacts)
    assert (healed.results["signs in"].reason, healed.results["runs out of time"].reason) == (
        "page-not-reached",
        NOT_YET_VERIFIED,
    )
    assert "The trace trace.zip is corrupt" in healed.results["signs in"].summary


def test_the_command_heals_from_traces_when_the_suite_cannot_be_run(latest_run):
    original_hash = hash_directory_contents(latest_run.project)
    arguments = ["--artifacts", latest_run.results / "red", "--baseline", latest_run.results / "green"]
    healed = run_heal(latest_run.project, latest_run.log, *arguments, "--preview-url", latest_run.site.url)
    assert (healed.report["method"], healed.results["sends the form"]["reason"]) == ("replay", NOT_YET_VERIFIED)
    assert len(healed.results["signs in"]["edits"]) == 2
    assert any("The suite was not run" in note for note in healed.report["notes"])
    assert hash_directory_contents(latest_run.project) == original_hash
    output = b"".join(path.read_bytes() for path in healed.out.rglob("*") if path.is_file()) + healed.printed.encode()
    assert PASSWORD.encode() not in output and COOKIE.encode() not in output
