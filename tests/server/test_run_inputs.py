"""The App uses the same inputs as the Action, and downloads only what a run's logs call for."""

import pytest

from locator_healer.automation.run_selection import MAX_FLAKY_CANDIDATES, RunBase, find_run_base, select_jobs
from locator_healer.core.locations import SourceLocation
from locator_healer.github.runs import get_run
from locator_healer.matching.application_diff import DiffRename
from locator_healer.server.api_diff import download_app_diff
from tests.support.app.github import list_bot_replies, zip_artifact
from tests.support.app.shop import HEAL_BRANCH, SOURCE_BRANCH, create_shop_repository
from tests.support.baselines import save_shard
from tests.support.projects import create_project, run_command
from tests.support.review import SPEC, SPEC_SOURCE, build_runner_log, create_fake_client, zip_files
from tests.support.sites import serve_site

FAILED_LOG = build_runner_log([], "logs in")
MAIN = RunBase(branches=("main",), ancestor_depth=0)
OLD_PAGE = """<h1>Contact</h1>
<button id="q7">Preview</button>
<button id="b1">Send</button>
<button id="z4">Attach</button>
"""
NEW_PAGE = OLD_PAGE.replace("b1", "k2")
CONTACT_PROJECT = {
    "playwright.config.js": """module.exports = { use: {
      baseURL: process.env.BASE_URL, trace: 'on', launchOptions: { executablePath: process.env.CHROMIUM_PATH } } };""",
    "contact.spec.js": """require('@playwright/test').test('submits', async ({ page }) => {
      await page.goto('/');
      await page.locator('#b1').click({ timeout: 1000 });
    });""",
    "src/contact.html": OLD_PAGE,
}


@pytest.fixture
def repo(app, tmp_path):
    return create_shop_repository(app.github, "acme/shop", create_project(tmp_path / "project", {SPEC: SPEC_SOURCE}))


@pytest.fixture
def client(repo):
    with create_fake_client(repo) as connected_client:
        yield connected_client


def list_operations(repo):
    return [call.operation for call in repo.github.calls]


def test_baseline_of_the_base_branch_is_preferred_to_the_default_branch(repo, run_heal_job, tmp_path):
    repo.commit("stacked", {"CHANGES": "More.\n"}, start=SOURCE_BRANCH)
    pull = repo.open_pull("stacked", base=SOURCE_BRANCH)
    repo.add_run("main", "success", artifacts={"locator-healer-baseline": zip_files({"baseline-main.json": "{"})})
    shard = save_shard(tmp_path / "recorded", SPEC, "searches")
    artifacts = {"locator-healer-baseline": zip_files({shard.name: shard.read_text()})}
    repo.add_run(SOURCE_BRANCH, "success", artifacts=artifacts, event="push")
    run_heal_job(repo, repo.add_run("stacked", jobs={"e2e": ("failure", FAILED_LOG)}))
    (comment,) = pull.comments
    assert "has no entry for 1 of 1 failed tests" in comment["body"] and "files skipped" not in comment["body"]


def test_failure_that_is_only_in_a_report_artifact_is_healed(repo, run_heal_job):
    run_heal_job(repo, repo.add_run(SOURCE_BRANCH, artifacts={"test-results": zip_files({"e2e.log": FAILED_LOG})}))
    (comment,) = list_bot_replies(repo)
    assert "logs in" in comment
    assert list_operations(repo).count("actions/download-artifact") == 1


def test_unrelated_failed_job_costs_one_log_download(repo, run_heal_job):
    jobs = {"ruff": ("failure", "Found 1 error."), "build": ("success", "")}
    run_heal_job(
        repo, repo.add_run(SOURCE_BRANCH, jobs=jobs, artifacts={"dist": zip_files({"a": ""})}, workflow="Lint")
    )
    heal_operations = [name for name in list_operations(repo) if "download" in name or "compare" in name]
    assert heal_operations == ["actions/download-job-logs-for-workflow-run"] and list_bot_replies(repo) == []


def test_application_diff_is_evidence_for_an_edit(app, run_heal_job, tmp_path):
    project = create_project(tmp_path / "project", CONTACT_PROJECT, runner="playwright-newest")
    repo = create_shop_repository(app.github, "acme/contact", project)
    with serve_site({"/": NEW_PAGE}) as site:
        log = run_command(project, "node_modules/.bin/playwright", "test", BASE_URL=site.url).stdout
    run_fields = {"jobs": {"e2e": ("failure", log)}, "artifacts": {"traces": zip_artifact(project / "test-results")}}

    run_heal_job(repo, repo.add_run(SOURCE_BRANCH, **run_fields))
    assert repo.pulls(head=HEAL_BRANCH) == [] and "changes no markup" in list_bot_replies(repo)[0]

    repo.commit(SOURCE_BRANCH, {"src/contact.html": NEW_PAGE})
    run_heal_job(repo, repo.add_run(SOURCE_BRANCH, **run_fields))
    published = "\n".join([*list_bot_replies(repo), *(pull.body for pull in repo.pulls(head=HEAL_BRANCH))])
    assert "src/contact.html:3" in published and "locator('#k2')" in published


def test_diff_starts_at_the_merge_base_and_names_an_omitted_file(repo, client):
    files = {"src/a page.html": OLD_PAGE, "src/b.html": "\0old", "src/c.html": '<p id="gone">'}
    repo.commit("main", files)
    commit = repo.commit("topic/#1", {"src/a page.html": NEW_PAGE, "src/b.html": "\0new", "src/c.html": None})
    repo.commit("main", {"src/a page.html": OLD_PAGE.replace("z4", "later")})
    diff, notes = download_app_diff(client, MAIN, commit)
    assert diff.find_renames("b1") == [DiffRename("b1", "k2", SourceLocation("src/a page.html", 3))]
    assert (diff.find_renames("later"), diff.find_removal("gone")) == ([], SourceLocation("src/c.html", 1))
    assert len(notes) == 1 and "(1, such as `src/b.html`)" in notes[0]


@pytest.mark.parametrize("branch", ["main", "locator-healer/main"])
def test_diff_on_the_default_branch_is_its_last_commit(repo, client, branch):
    repo.commit("main", {"src/page.html": OLD_PAGE})
    repo.commit("main", {"src/page.html": NEW_PAGE})
    repo.commit("locator-healer/main", {SPEC: "// healed"})
    run = get_run(client, repo.add_run(branch)["id"])
    diff, notes = download_app_diff(client, find_run_base(client, run), run.head_sha)
    assert ([rename.new for rename in diff.find_renames("b1")], notes) == (["k2"], [])


def test_failed_comparison_is_a_note(repo, client):
    base = RunBase(branches=("deleted",), ancestor_depth=0)
    diff, (note,) = download_app_diff(client, base, repo.get_branch_sha(SOURCE_BRANCH))
    assert diff is None and "was not used as evidence" in note and "404" in note


def test_job_limit_keeps_a_rerun_job_and_its_earlier_failure(repo, client):
    passed_jobs = {f"e2e ({index:02})": ("success", "") for index in range(MAX_FLAKY_CANDIDATES + 1)}
    run = repo.add_run(SOURCE_BRANCH, jobs={**passed_jobs, "e2e (last)": ("failure", FAILED_LOG)})
    repo.rerun_workflow(run, "success", {**passed_jobs, "e2e (last)": ("success", "")})
    candidates = select_jobs(client, get_run(client, run["id"]), is_test_workflow=False).flaky_candidates
    assert len(candidates) == MAX_FLAKY_CANDIDATES
    assert {job.conclusion for job in candidates if job.name == "e2e (last)"} == {"success", "failure"}
