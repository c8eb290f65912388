"""The steps of action.yml, in the workflows that `init` writes and the docs show, with a real runner and browser."""

import json
import shutil
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from tests.support.actions.jobs import install_packages
from tests.support.actions.workflows import ActionsSimulator
from tests.support.demo import DEMO_DIRECTORY, serve_demo, start_node_server
from tests.support.github import FakeGitHub
from tests.support.projects import FIXTURES, create_project, find_free_port, run_git_command, run_healer, write_files
from tests.support.review import HEAL_BRANCH, list_healer_comments

ACTION = f"acme/locator-healer@{'a' * 40}"
HEALER_WORKFLOW = "locator-healer.yml"
NODE_MODULES = str(FIXTURES / "runners/playwright-newest/node_modules")
LOGIN_PAGE, CART_PAGE = "tests/pages/login-page.ts", "tests/pages/cart-page.ts"

PLAYWRIGHT_CONFIG = """
require('fs').appendFileSync(process.env.RUNNER_TEMP + '/test-environment', JSON.stringify(process.env));
const local = `http://127.0.0.1:${process.env.PORT}`;
module.exports = {
  testDir: 'tests', testMatch: /(login|total).spec/, reporter: 'list', workers: 1, expect: { timeout: 3000 },
  use: { baseURL: process.env.BASE_URL ?? local, actionTimeout: 3000, launchOptions: { executablePath: process.env.CHROMIUM_PATH } },
  webServer: process.env.BASE_URL ? undefined : { command: 'node shop/server.js $(cat version)', url: local },
};
"""  # noqa: E501
E2E_WORKFLOW = """
name: E2E
on:
  pull_request:
permissions:
  contents: read
jobs:
  e2e:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: ln -s "$INSTALLED" node_modules
      - run: npx playwright test
"""
SAME_JOB_WORKFLOW = f"""
name: Shards
on:
  pull_request:
jobs:
  e2e:
    runs-on: ubuntu-latest
    permissions: {{ actions: read, contents: write, issues: write, pull-requests: write }}
    strategy:
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v6
      - run: ln -s "$INSTALLED" node_modules
      - run: BASE_URL=PREVIEW npx playwright test --shard=${{{{ matrix.shard }}}}/2 | tee e2e.log
      - id: healer
        if: ${{{{ !cancelled() }}}}
        uses: {ACTION}
        with:
          log: e2e.log
          preview-url: PREVIEW
"""
LATER_JOB_WORKFLOW = f"""
name: Later
on:
  pull_request:
jobs:
  e2e:
    runs-on: ubuntu-latest
    permissions: {{}}
    strategy:
      matrix:
        title: [logs in, pays]
    steps:
      - run: |
          printf '  1) tests/a.spec.ts:1:1 › %s ───\\n\\n' "${{{{ matrix.title }}}}"
          printf '    Error: page.goto: net::ERR_CONNECTION_REFUSED at http://localhost/\\n\\n  1 failed\\n'
          exit 1
  heal:
    needs: e2e
    if: ${{{{ !cancelled() }}}}
    runs-on: ubuntu-latest
    permissions: {{ actions: read, contents: write, issues: write, pull-requests: write }}
    steps:
      - uses: actions/checkout@v6
      - uses: {ACTION}
"""


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    return install_packages(tmp_path_factory.mktemp("installed"))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("project")
    for name in ("shop", "tests"):
        shutil.copytree(DEMO_DIRECTORY / name, directory / name)
    files = {
        "playwright.config.js": PLAYWRIGHT_CONFIG,
        "package.json": "{}",
        "version": "old",
        ".github/workflows/e2e.yml": E2E_WORKFLOW,
    }
    write_files(directory, files)
    run_git_command(directory, "init", "--quiet", "--initial-branch=main")
    process = run_healer(directory, "init", "--action", ACTION)
    assert process.returncode == 0, process.stderr
    write_files(
        directory, {"yaml.py": "raise SystemExit('The Action imported the checkout in place of its dependency.')"}
    )
    run_git_command(directory, "add", "--all")
    run_git_command(directory, "commit", "--quiet", "--message=Start")
    return directory


@contextmanager
def create_shop(directory, project, packages):
    """Yield a repository whose pull request 1 breaks one clicked and one asserted locator."""
    with FakeGitHub(directory / "github") as github:
        repo = github.create_repository(source=project)
        env = {"INSTALLED": NODE_MODULES, "PORT": str(find_free_port())}
        repo.commit("feature", {"version": "new"})
        repo.open_pull("feature")
        actions = ActionsSimulator(repo, directory, packages, env)

        def run_healer_workflow(event, expected_conclusion="success"):
            run = actions.start(HEALER_WORKFLOW, event)
            assert run["conclusion"] == expected_conclusion, run.log
            return run

        yield SimpleNamespace(
            github=github,
            repo=repo,
            actions=actions,
            opened_event=repo.events[-1],
            run_healer_workflow=run_healer_workflow,
        )


@pytest.fixture
def shop(tmp_path, project, packages):
    with create_shop(tmp_path, project, packages) as shop:
        yield shop


@pytest.fixture(scope="module")
def healed_shop(tmp_path_factory, project, packages):
    with create_shop(tmp_path_factory.mktemp("healed"), project, packages) as shop:
        shop.repo.commit("main", {"README.md": "A shop."})
        shop.baseline_run = shop.actions.start("locator-healer-baseline.yml", shop.repo.events[-1])
        assert shop.baseline_run["conclusion"] == "success", shop.baseline_run.log
        shop.failed_run = shop.actions.start("e2e.yml", shop.opened_event)
        shop.healing_run = shop.run_healer_workflow(shop.failed_run.event)
        yield shop


@pytest.fixture
def failed_run(shop, healed_shop):
    """A failed run in a new repository. Its `heal` job replays the report of the one real heal."""
    shop.actions.recorded_jobs["heal"] = healed_shop.healing_run.ran["heal"]
    return shop.repo.add_run("feature", jobs={"e2e": ("failure", healed_shop.failed_run.ran["e2e"].log)})


@pytest.fixture
def pull(shop, failed_run):
    shop.run_healer_workflow(failed_run.event)
    return shop.repo.threads[2]


def get_last_push_event(repo):
    return next(event for event in reversed(repo.events) if event.action in ("opened", "synchronize"))


def test_failed_run_is_healed_picked_accepted_approved_and_merged(healed_shop):
    repo, pull = healed_shop.repo, healed_shop.repo.threads[2]
    assert (healed_shop.failed_run["conclusion"], pull.head, pull.base) == ("failure", HEAL_BRANCH, "feature")
    assert "1 locator healed, 1 edit held" in pull.body and "<img" in pull.body
    assert b"#login-btn" not in repo.read(HEAL_BRANCH, LOGIN_PAGE)
    assert repo.read(HEAL_BRANCH, CART_PAGE) == repo.read("feature", CART_PAGE)

    proposed_source = repo.read(HEAL_BRANCH, LOGIN_PAGE)
    healed_shop.run_healer_workflow(repo.comment(2, "/heal pick 1 2\n/heal accept 2"))
    assert repo.read(HEAL_BRANCH, LOGIN_PAGE) != proposed_source
    assert b"#cart-total'" not in repo.read(HEAL_BRANCH, CART_PAGE)

    verification_run = healed_shop.actions.start("e2e.yml", get_last_push_event(repo))
    assert (verification_run["head_branch"], verification_run["conclusion"]) == (HEAL_BRANCH, "success"), (
        verification_run.log
    )
    assert list(healed_shop.run_healer_workflow(verification_run.event).ran) == ["review"]
    assert pull.body.count("✓ passed in CI") == 2

    healed_shop.run_healer_workflow(repo.label(2, "heal-approved"))
    assert pull.merged_at and repo.get_branch_sha(HEAL_BRANCH) is None
    merged_run = healed_shop.actions.start("e2e.yml", get_last_push_event(repo))
    assert (merged_run["head_branch"], merged_run["conclusion"]) == ("feature", "success"), merged_run.log


def test_heal_job_has_the_baseline_and_tests_have_no_token(healed_shop):
    heal_job = healed_shop.healing_run.ran["heal"]
    run_inputs = json.loads(next(heal_job.temp.glob("*/inputs.json")).read_text())
    assert run_inputs["baseline"] and run_inputs["base"] == {"branches": ["main"], "ancestor_depth": 0}
    assert set(heal_job.definition["permissions"].values()) == {"read"}
    assert (
        heal_job.token
        not in f"{heal_job.environments['heal']} {(heal_job.temp / 'test-environment').read_text()} {heal_job.log}"
    )
    assert run_git_command(heal_job.workspace, "status", "--porcelain") == "?? node_modules\n"


def test_jobs_with_write_access_use_no_checkout_or_cache(healed_shop):
    jobs = healed_shop.healing_run.ran
    assert jobs["review"].used_actions == ["acme/locator-healer"]
    assert jobs["publish"].used_actions == ["actions/download-artifact", "acme/locator-healer"]


def test_action_sets_outputs_annotations_and_summary(healed_shop):
    heal_job = healed_shop.healing_run.ran["heal"]
    assert [heal_job.steps["heal"]["outputs"][name] for name in ("proposed", "held", "refused")] == ["1", "1", "0"]
    assert f"::notice title=locator-healer,file={LOGIN_PAGE},line=11::" in heal_job.log
    assert f"::warning title=locator-healer,file={CART_PAGE},line=8::" in heal_job.log
    assert "#login-btn" in heal_job.summary
    assert "/pull/2" in healed_shop.healing_run.ran["publish"].summary


def test_reject_then_retry(shop, pull):
    shop.run_healer_workflow(shop.repo.comment(2, "/heal reject"))
    assert (pull.state, shop.repo.get_branch_sha(HEAL_BRANCH)) == ("closed", None)
    assert list(shop.run_healer_workflow(shop.repo.comment(2, "/heal retry")).ran) == ["review", "heal", "publish"]
    assert len(shop.repo.pulls(head=HEAL_BRANCH)) == 1


def test_approval_revocation_and_expiry(shop, pull):
    repo = shop.repo
    pending_run = repo.add_run(HEAL_BRANCH, None)
    shop.run_healer_workflow(repo.label(2, "heal-approved", "triager"))
    assert pull.labels == [] and "write access" in list_healer_comments(pull)[-1]

    shop.run_healer_workflow(repo.label(2, "heal-approved"))
    assert pull.labels == ["heal-approved"]
    repo.commit("feature", {"more": "1"})
    shop.run_healer_workflow(repo.finish_run(pending_run, "success"))
    assert pull.labels == [] and "changed after it was approved" in list_healer_comments(pull)[-1]

    shop.github.advance_clock(days=15)
    shop.run_healer_workflow("schedule")
    assert (pull.state, pull.merged_at, repo.get_branch_sha(HEAL_BRANCH)) == ("closed", None, None)
    assert "@author This expired" in list_healer_comments(pull)[-1]


def test_proposal_moves_to_the_base_after_a_squash_merge(shop, pull):
    merged = shop.repo.merge(1)
    shop.repo.delete_branch("feature")
    shop.run_healer_workflow(merged)
    (moved_pull,) = shop.repo.pulls()
    assert moved_pull.base == "main" and b"#login-btn" not in shop.repo.read(moved_pull.head, LOGIN_PAGE)


def test_compare_link_is_posted_if_actions_cannot_open_pull_requests(shop, failed_run):
    shop.repo.actions_may_open_pulls = False
    log = shop.run_healer_workflow(failed_run.event).log
    assert "::warning title=locator-healer::This repository does not let Actions open pull requests" in log
    assert "/compare/feature...locator-healer/feature" in list_healer_comments(shop.repo.threads[1])[0]


def test_fork_run_is_never_healed(shop, healed_shop):
    repo, jobs = shop.repo, {"e2e": ("failure", healed_shop.failed_run.ran["e2e"].log)}
    fork_run = repo.add_run("feature", jobs=jobs, head_repository={"full_name": "stranger/shop"})
    shop.run_healer_workflow(fork_run.event, "skipped")
    path = f".github/workflows/{HEALER_WORKFLOW}"
    repo.commit("main", {path: repo.read("main", path).replace(b"== 'schedule'", b"!= ''")})
    assert list(shop.run_healer_workflow(fork_run.event).ran) == ["review"]
    assert shop.github.list_write_operations() == []


def test_concurrent_shards_share_a_pull_request_and_keep_their_failure(shop):
    with serve_demo() as preview:
        shop.repo.commit("main", {".github/workflows/shards.yml": SAME_JOB_WORKFLOW.replace("PREVIEW", preview)})
        run = shop.actions.start("shards.yml", shop.opened_event)
    assert [(job.failed, job.steps["healer"]["outcome"]) for job in run.ran.values()] == [(True, "success")] * 2, (
        run.log
    )
    (pull,) = shop.repo.pulls("all", HEAL_BRANCH)
    assert "1 locator healed, 1 edit held" in pull.body
    assert len(list_healer_comments(shop.repo.threads[1])) == 1
    assert run.ran["e2e (1)"].steps["healer"]["outputs"]["pull-request"] == "2"
    assert not any(job.token in (job.temp / "test-environment").read_text() for job in run.ran.values())


def test_later_job_reads_the_log_of_every_shard(shop):
    shop.repo.commit("main", {".github/workflows/later.yml": LATER_JOB_WORKFLOW})
    run = shop.actions.start("later.yml", shop.opened_event)
    assert (run["conclusion"], run.ran["heal"].failed) == ("failure", False), run.log
    (comment,) = list_healer_comments(shop.repo.threads[1])
    assert "2 tests refused" in comment and "environment-failure" in comment


def test_flaky_locator_is_healed_and_the_job_still_passes(tmp_path, github, packages):
    repo = github.create_repository(source=create_project(tmp_path / "helpdesk", copy=FIXTURES / "flaky"))
    repo.commit("feature", {"README.md": "Changed."})
    with start_node_server(FIXTURES / "flaky/site/server.js", 0) as preview:
        workflow = SAME_JOB_WORKFLOW.replace("[1, 2]", "[1]").replace("PREVIEW", preview)
        workflow = workflow.replace("--shard=${{ matrix.shard }}/2", "--retries=1 --grep=exports")
        repo.commit("main", {".github/workflows/e2e.yml": workflow})
        repo.open_pull("feature")
        run = ActionsSimulator(repo, tmp_path, packages, {"INSTALLED": NODE_MODULES}).start("e2e.yml", repo.events[-1])
    assert (run["conclusion"], len(repo.pulls(head=HEAL_BRANCH))) == ("success", 1), run.log
    assert "**1 locator healed.** Unstable locators were found" in repo.threads[2].body
