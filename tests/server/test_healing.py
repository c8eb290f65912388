"""From a signed webhook to a merge: the real server, real runs and a real browser, against the fake GitHub."""

from dataclasses import replace

import pytest

from locator_healer.core.errors import InputError
from locator_healer.server.config import load_config
from locator_healer.server.installations import GitHubApp
from locator_healer.server.job_handler import JobHandler
from tests.support import cypress, flaky
from tests.support.app.github import BOT_LOGIN, INSTALLATION_ID, list_bot_replies, zip_artifact
from tests.support.app.server import write_server_config
from tests.support.app.shop import (
    HEAL_BRANCH,
    SETTINGS_FILE,
    SOURCE_BRANCH,
    SimulatedCiRun,
    create_shop_repository,
    run_ci,
)
from tests.support.demo import create_demo_project, serve_demo
from tests.support.review import zip_files
from tests.support.sites import serve_site

COUPON_TEST_FILTER = ("--grep", "a coupon takes")
ORDER_SPEC = """import { cart } from '../support/cart';

describe('a customer', () => {
  beforeEach(() => {
    cy.logIn('customer@example.test', 'flat-white-2-go');
  });

  it('places an order', () => {
    cart.add('House Espresso');
    cart.placeOrder();
    cy.contains('li', 'Order 1001: House Espresso');
  });
});
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return create_demo_project(tmp_path_factory.mktemp("demo"))


@pytest.fixture(scope="module")
def failed_ci_run(shared_app, project, tmp_path_factory):
    """A real run in which the first of a test's two broken locators fails."""
    repo = create_shop_repository(shared_app.github, "acme/first", project)
    return run_ci(repo, SOURCE_BRANCH, tmp_path_factory.mktemp("ci") / "checkout", *COUPON_TEST_FILTER)


@pytest.fixture
def create_repository(shared_app, project, request):
    def create_shop(source=project, **options):
        repo = create_shop_repository(shared_app.github, f"acme/{request.node.name[5:45]}", source, **options)
        shared_app.skip_pending_events(repo)
        return repo

    return create_shop


@pytest.fixture
def process_events(server, shared_app):
    return lambda repo: server.process_pending_events(shared_app, repo)


def join_comments(thread):
    return "\n".join(comment["body"] for comment in thread.comments)


def test_playwright_from_a_trace_to_a_merge(create_repository, failed_ci_run, process_events, shared_app, tmp_path):
    repo = create_repository()
    failed_ci_run.add_to_repository(repo, SOURCE_BRANCH)
    process_events(repo)
    (pull,) = repo.pulls(head=HEAL_BRANCH)
    assert (pull.base, pull.author, pull.title) == (SOURCE_BRANCH, BOT_LOGIN, "Heal 1 test locator")
    assert "not verified" in pull.body.lower() and "page snapshot in the run's trace" in pull.body
    downloads = [call for call in shared_app.github.calls if call.operation == "actions/download-artifact"]
    token = shared_app.github.tokens[downloads[-1].headers["Authorization"].split()[1]]
    assert (token.repository, set(token.permissions.values())) == (repo.name, {"read"})

    repo.label(pull.number, "heal-approved")
    process_events(repo)
    assert "no CI ran on this commit" in join_comments(pull) and (pull.state, pull.labels) == ("open", [])

    with serve_demo() as preview:  # of the source branch
        repo.add_deployment(repo.get_branch_sha(SOURCE_BRANCH), preview)
        shared_app.skip_pending_events(repo)
        run_ci(repo, HEAL_BRANCH, tmp_path / "ci", *COUPON_TEST_FILTER).add_to_repository(repo, HEAL_BRANCH)
        process_events(repo)
    assert repo.pulls(head=HEAL_BRANCH) == [pull] and pull.title == "Heal 2 test locators"
    assert "a replay of the test's steps" in pull.body

    pending_run = repo.add_run(HEAL_BRANCH, None)
    repo.label(pull.number, "heal-approved")
    process_events(repo)
    assert pull.state == "open" and "This merges when its checks pass" in join_comments(pull)
    passing_run = run_ci(repo, HEAL_BRANCH, tmp_path / "ci", *COUPON_TEST_FILTER)
    repo.finish_run(pending_run, passing_run.conclusion, {"e2e": (passing_run.conclusion, passing_run.log)})
    process_events(repo)
    assert pull.merged_at and b"coupon__apply" in repo.read(SOURCE_BRANCH, "tests/selectors.ts")


def test_cypress_from_a_late_preview_to_a_merge(create_repository, process_events, server, tmp_path):
    repo = create_repository(cypress.create_cypress_demo_project(tmp_path / "demo", {"e2e/order.cy.js": ORDER_SPEC}))
    spec_filter = ("--spec", "e2e/order.cy.js")
    with serve_demo() as preview:
        repo.add_deployment(repo.get_branch_sha(SOURCE_BRANCH), preview, "in_progress")
        run_ci(repo, SOURCE_BRANCH, tmp_path / "ci", *spec_filter).add_to_repository(repo, SOURCE_BRANCH)
        process_events(repo)
        assert server.find_log_entries("waiting for the preview", repository=repo.name) and list_bot_replies(repo) == []

        repo.deployments.clear()
        repo.add_deployment(repo.get_branch_sha(SOURCE_BRANCH), preview)
        process_events(repo)
    (pull,) = repo.pulls(head=HEAL_BRANCH)
    assert pull.title == "Heal 2 test locators" and "not verified" in pull.body.lower() and "replay" in pull.body
    assert "flat-white" not in pull.body + server.printed

    run_ci(repo, HEAL_BRANCH, tmp_path / "ci", *spec_filter).add_to_repository(repo, HEAL_BRANCH)
    process_events(repo)
    assert "not verified" not in pull.body.lower() and "verified" in pull.body.lower()
    repo.label(pull.number, "heal-approved")
    process_events(repo)
    assert pull.merged_at and b"Place your order" in repo.read(SOURCE_BRANCH, "support/cart.js")


def test_an_edit_that_fails_in_ci_is_withdrawn(create_repository, failed_ci_run, process_events, tmp_path):
    repo = create_repository()
    failed_ci_run.add_to_repository(repo, SOURCE_BRANCH)
    process_events(repo)
    (pull,) = repo.pulls(head=HEAL_BRANCH)
    run_ci(repo, HEAL_BRANCH, tmp_path / "ci", *COUPON_TEST_FILTER, version="old").add_to_repository(repo, HEAL_BRANCH)
    process_events(repo)
    assert "Withdrawn" in join_comments(pull) and (pull.state, pull.merged_at) == ("closed", None)


def test_passing_run_with_a_retry_leads_to_a_stable_locator(create_repository, process_events, tmp_path):
    project = flaky.create_flaky_project(tmp_path / "helpdesk")
    with flaky.serve_helpdesk() as url:
        log = flaky.run_flaky_suite(project, "playwright", url, "unstable", "--trace=on", "-g", "exports", retries=1)
    repo = create_repository(project)
    SimulatedCiRun("success", log, {"test-results": zip_artifact(project / "test-results")}).add_to_repository(
        repo, SOURCE_BRANCH
    )
    process_events(repo)
    (pull,) = repo.pulls(head=HEAL_BRANCH)
    assert "Unstable locators were found" in pull.body and "not verified" in pull.body.lower()


def test_unusable_artifacts_and_a_disallowed_preview_are_reported_with_their_causes(
    create_repository, failed_ci_run, process_events
):
    repo = create_repository(settings="preview: {allowed-hosts: ['*.preview.test']}")
    # Only the default branch's settings apply.
    repo.commit(SOURCE_BRANCH, {SETTINGS_FILE: "preview: {allowed-hosts: [127.0.0.1]}"})
    traces = failed_ci_run.artifacts["test-results"]
    with serve_site({}) as disallowed_site:
        repo.add_deployment(repo.get_branch_sha(SOURCE_BRANCH), disallowed_site.url)
        run = replace(
            failed_ci_run, artifacts={"test-cut": traces[:500], "test-out": zip_files({"../x": ""})}
        ).add_to_repository(repo, SOURCE_BRANCH)
        repo.add_artifact(run, "test-old", traces, expired=True)
        repo.add_artifact(run, "test-huge", traces)["size_in_bytes"] = 600 << 20
        process_events(repo)
    (comment,) = list_bot_replies(repo)
    for reason in (
        "is outside the allowed hosts",
        "`test-cut` was skipped: it is not a readable zip archive",
        "`test-out` was skipped: its entry",
        "`test-old` was skipped: it has expired",
        "`test-huge` was skipped: it is larger than the limit of 500 MB",
    ):
        assert reason in comment
    assert (repo.pulls(head=HEAL_BRANCH), disallowed_site.requests) == ([], [])


def test_nothing_is_replayed_on_a_shared_deployment(create_repository, failed_ci_run, process_events):
    repo = create_repository()
    with serve_site({}) as staging:
        repo.add_deployment(repo.get_branch_sha(SOURCE_BRANCH), staging.url, environment="staging")
        replace(failed_ci_run, artifacts={}).add_to_repository(repo, SOURCE_BRANCH)
        process_events(repo)
    assert "`preview.disposable-hosts`" in list_bot_replies(repo)[0] and staging.requests == []


def test_nothing_is_downloaded_for_a_fork_or_an_unrelated_passing_run(
    create_repository, failed_ci_run, process_events, shared_app
):
    repo = create_repository()
    failed_ci_run.add_to_repository(repo, SOURCE_BRANCH, head_repository={"full_name": "stranger/shop"})
    repo.add_run(SOURCE_BRANCH, "success", {"ruff": ("success", "All checks passed!")}, workflow="Lint")
    process_events(repo)
    assert not [call for call in shared_app.github.calls if call.repo is repo and "download" in call.operation]


def test_a_heal_is_stopped_at_its_time_limit(create_repository, failed_ci_run, shared_app, tmp_path):
    repo = create_repository()
    config = load_config(write_server_config(tmp_path, shared_app.github, **{"job-minutes": 0.0001}))
    repository = {"installation": INSTALLATION_ID, "id": repo.id, "name": repo.name}
    with pytest.raises(InputError, match="stopped at its time limit"):
        JobHandler(config, GitHubApp(config)).heal_run(
            {"repository": repository, "run": failed_ci_run.add_to_repository(repo, SOURCE_BRANCH)["id"]}
        )
