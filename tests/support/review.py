"""Builders for the review loop's tests: a small suite, reports about it, and a repository where they are published."""

import io
import zipfile
from datetime import UTC, datetime

from locator_healer.automation import events
from locator_healer.automation.publishing import publish_report
from locator_healer.core.locations import SourceLocation, TestId
from locator_healer.core.outcomes import Reason
from locator_healer.core.report import (
    Confidence,
    ConfidenceFactor,
    Edit,
    EditOption,
    FailureResult,
    Report,
    ScreenshotPaths,
    Verification,
)
from locator_healer.core.settings import Settings
from locator_healer.github.client import GitHubClient
from locator_healer.github.proposal_store import ProposalStore
from locator_healer.github.runs import build_run_origin, get_run
from locator_healer.review.state import ReportBundle
from locator_healer.source.javascript.syntax import ParsedFile
from locator_healer.source.text_edits import create_text_edit

SPEC = "tests/shop.spec.ts"
SPEC_SOURCE = """import { expect, test } from '@playwright/test';

test('logs in', async ({ page }) => {
  await page.locator('#login-btn').click();
});
test('searches', async ({ page }) => {
  await page.locator('#search').fill('tea');
});
test('adds up', async ({ page }) => {
  await expect(page.locator('#total')).toHaveText('5');
  await expect(page.locator('#total-tax')).toHaveText('1');
});
"""
HEAL_BRANCH = "locator-healer/feature"
PNG = b"\x89PNG\r\n\x1a\n"


def make_edit(title, old, *new, reason=Reason.VERIFIED, code=SPEC_SOURCE, file=SPEC, **fields):
    """Return an edit with one option for each of `new`, which replaces the code `old`."""
    source, start = ParsedFile(file, code.encode()), code.encode().index(old.encode())
    text_edits = [create_text_edit(source, start, start + len(old.encode()), new_code) for new_code in new]
    test, factor = TestId(SPEC, (title,)), ConfidenceFactor(score=0.95, explanation="It fits.")
    defaults = {
        "id": "".join(filter(str.isalnum, old)),
        "location": SourceLocation(file, text_edits[0].line),
        "options": tuple(
            EditOption(locator=text_edit.new, strategy="id", text_edits=(text_edit,)) for text_edit in text_edits
        ),
        "confidence": Confidence(score=0.95, semantic_match=factor, uniqueness=factor, stability=factor),
        "change": "Its id changed.",
        "tests": (test,),
        "verification": Verification(newly_passing=(test,)) if reason is not Reason.NOT_YET_VERIFIED else None,
    }
    return Edit(reason=reason, old_locator=old, **defaults | fields)


def make_refusal(title, reason=Reason.FEATURE_REMOVED):
    return FailureResult(
        test=TestId(SPEC, (title,)),
        outcome=reason.outcome,
        reason=reason,
        summary="Nothing fits.",
        advice=reason.advice,
        evidence=("No request failed.",),
    )


def make_report(*items, **fields):
    """Return a report of `items`, which are edits and refusals."""
    edits = tuple(item for item in items if isinstance(item, Edit))
    edit_results = {
        test: FailureResult(
            test=test, outcome=edit.outcome, reason=edit.reason, summary="Found.", advice=edit.reason.advice
        )
        for edit in edits
        for test in edit.tests
    }
    results = (*edit_results.values(), *(item for item in items if isinstance(item, FailureResult)))
    defaults = {"created_at": datetime(2027, 1, 4, tzinfo=UTC), "framework": "playwright", "method": "rehearsal"}
    return Report(results=results, edits=edits, **defaults | fields)


LOGIN = make_edit(
    "logs in",
    "locator('#login-btn')",
    "getByRole('button', { name: 'Log in' })",
    "locator('#login-submit')",
    before=ScreenshotPaths(full="images/full.png", public="images/public.png"),
)
SEARCH = make_edit("searches", "locator('#search')", "getByLabel('Search')")
TOTAL, TAX = (
    make_edit(
        "adds up", f"locator('#total{suffix}')", f"locator('#sum{suffix}')", reason=Reason.ASSERTION_TARGET, group="sum"
    )
    for suffix in ("", "-tax")
)
IMAGES = {"images/full.png": PNG + b"full", "images/public.png": PNG + b"public"}


def build_runner_log(passed=("logs in", "searches", "adds up"), failed=None, locator="locator('#gone')"):
    """What Playwright's list reporter prints."""
    lines = [f"Running {len(passed) + bool(failed)} tests using 1 worker", ""]
    lines += [f"  ✓  {number} {SPEC}:3:1 › {title} (9ms)" for number, title in enumerate(passed, 1)]
    if failed:
        head = f"{SPEC}:3:1 › {failed} ───"
        lines += ["", f"  1) {head}", "", "    TimeoutError: locator.click: Timeout 3000ms exceeded.", "    Call log:"]
        lines += [f"      - waiting for {locator}", "", "  1 failed", f"    {head}"]
    return "\n".join([*lines, f"  {len(passed)} passed (1.0s)", ""])


def create_fake_client(repo, sleep=lambda seconds: None, **token):
    github = repo.github
    return GitHubClient(github.token(**token), repo.name, github.api_url, github.server_url, sleep=sleep)


class ReviewHarness:
    """A repository whose branch `feature` has the pull request 1. What people do there reaches the healer at once."""

    def __init__(self, repo, client):
        self.repo, self.client, self.github, self.settings = repo, client, repo.github, Settings()
        repo.commit("main", {SPEC: SPEC_SOURCE})
        repo.commit("feature", {"app.js": "new"})
        self.source = repo.open_pull("feature")

    def build_report_bundle(self, *items, branch="feature", run=None, part="", **fields):
        run = run or self.repo.add_run(branch)
        return ReportBundle(
            make_report(*items, **fields), IMAGES, build_run_origin(get_run(self.client, run["id"]), part)
        )

    def publish_failure(self, *items, **options):
        """Publish a failed run in which the healer produced the edits and refusals `items`."""
        return publish_report(self.client, self.build_report_bundle(*items, **options), self.settings)

    def deliver_event(self, event):
        return events.handle_event(self.client, event.name, event.payload, self.settings)

    def reconcile_all(self):
        return events.reconcile_all_proposals(self.client, self.settings)

    def add_ci_run(self, conclusion="success", log=None, branch=HEAL_BRANCH, **fields):
        run = self.repo.add_run(branch, conclusion, {"e2e": (conclusion, log or build_runner_log())}, **fields)
        if conclusion:
            self.deliver_event(run.event)
        return run

    def push_files(self, branch, files):
        self.repo.commit(branch, files)
        self.deliver_event(next(event for event in reversed(self.repo.events) if event.name == "push"))

    def approve_pull(self, user="maintainer"):
        self.deliver_event(self.repo.label(self.pull.number, "heal-approved", user))

    def post_comment(self, text, thread=None, user="maintainer"):
        """Post `text`, and return the thread's last comment afterwards."""
        thread = thread or self.pull
        self.deliver_event(self.repo.comment(thread.number, text, user))
        return thread.comments[-1]["body"]

    def load_proposal(self, branch="feature"):
        return ProposalStore(self.client, self.settings).load_proposal(branch).proposal

    def read_spec(self, branch=HEAL_BRANCH):
        return self.repo.read(branch, SPEC).decode()

    @property
    def pulls(self):
        return [pull for pull in self.repo.pulls("all") if pull.head.startswith("locator-healer/")]

    @property
    def pull(self):
        return self.pulls[-1]


def list_healer_comments(thread):
    return [comment["body"] for comment in thread.comments if comment["body"].startswith("<!-- locator-healer")]


def zip_files(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
