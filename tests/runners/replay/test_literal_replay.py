"""Replay without a trace: the literal steps of a spec, executed on a preview in a real browser."""

import time
from ipaddress import ip_network

import pytest

from locator_healer.browser.proxy import NetworkPolicy
from locator_healer.core.settings import PreviewSettings, Settings
from locator_healer.healing.artifact_heal import create_local_target, heal_from_artifacts
from locator_healer.logs.model import Failure, LogSummary
from locator_healer.repair.context import RepairContext
from locator_healer.runners.project import Project
from locator_healer.runners.replay.target import PreviewSession, ReplayTarget
from locator_healer.server.config import SessionSettings
from locator_healer.server.heal_request import HealRequest
from locator_healer.source.files import MemoryFiles
from tests.support.demo import serve_demo
from tests.support.sites import serve_site

SPEC = "cypress/e2e/a.cy.js"
PROFILE_HTML = '<h1>Profile</h1><button id="save-profile-button">Save profile</button>'


def replay_spec(url, steps, selector="#save-profile", session=None, host="127.0.0.1", **context):
    """Heal a spec that consists of `steps` and a failed click on `selector`, and return the report."""
    spec = f"it('t', () => {{\n  {steps}\n  cy.get('{selector}').click();\n}});\n"
    failure = Failure("cypress", "t", SPEC, 3, selector, "action", "not_found", spec=SPEC)
    target = ReplayTarget(url, NetworkPolicy((host,), (ip_network("127.0.0.1/32"),)), session or PreviewSession())
    files = MemoryFiles({SPEC: spec.encode()})
    return heal_from_artifacts(LogSummary((failure,)), None, files, RepairContext(**context), Settings(), target).report


def test_the_operators_session_reaches_a_page_behind_a_login():
    protected_html = f"<body><script>if (localStorage.token) document.write('{PROFILE_HTML}')</script>"
    with serve_site({"/app/profile": protected_html}) as site:
        session = PreviewSession(local_storage={"token": "operators-token"})
        report = replay_spec(f"{site.url}/app", "cy.loginByApi(); cy.visit('/profile');", session=session)
    assert [(edit.reason, "save" in edit.chosen_option.locator.lower()) for edit in report.edits] == [
        ("not-yet-verified", True)
    ]


def test_a_page_that_asks_to_sign_in_gets_no_edit():
    with serve_demo() as url:
        report = replay_spec(url, "cy.visit('/account');", "#order-history")
    assert (report.results[0].reason, report.edits) == ("lost-session", ())


def test_a_request_in_the_spec_is_replayed_only_on_the_preview():
    with serve_site({"/": PROFILE_HTML}) as site, serve_site({}) as other:
        rejected_report = replay_spec(site.url, "cy.request('POST', '/seed', { rows: 2 }); cy.visit('/');")
        off_preview_report = replay_spec(site.url, f"cy.visit('/'); cy.request('POST', '{other.url}/seed');")
    assert "The preview answered 501 to" in rejected_report.results[0].summary  # this site does not implement POST
    assert "The test leaves the preview" in off_preview_report.results[0].summary and other.requests == []


def test_a_blocked_request_is_reported():
    with serve_site({}) as other, serve_site({"/": f'{PROFILE_HTML}<img src="{other.url}/logo">'}) as site:
        localhost_url = site.url.replace("127.0.0.1", "localhost")
        report = replay_spec(localhost_url, "cy.visit('/');", host="localhost")
    assert report.notes == ("A request of the preview was blocked: `127.0.0.1` is not in `preview.allowed-hosts`.",)
    assert report.edits and other.requests == []


def test_an_infinite_loop_in_the_page_ends_at_the_deadline(monkeypatch):
    monkeypatch.setattr("locator_healer.browser.sandbox.KILL_GRACE_SECONDS", 1)
    with serve_site({"/": f"{PROFILE_HTML}<script>onload = () => setTimeout(() => {{ for (;;); }})</script>"}) as site:
        report = replay_spec(site.url, "cy.visit('/');", deadline=time.monotonic() + 3)
    assert report.results[0].reason in ("page-not-reached", "limit-reached") and not report.edits


@pytest.mark.parametrize(
    ("url", "replays"),
    [("http://localhost:3000", True), ("https://sandbox.shop.test", True), ("https://www.shop.test", False)],
)
def test_the_command_line_replays_only_where_data_may_be_changed(tmp_path, url, replays):
    settings = Settings(preview=PreviewSettings(disposable_hosts=("sandbox.shop.test",)))
    assert (create_local_target(Project(tmp_path, tmp_path, settings, url)) is not None) is replays


@pytest.mark.parametrize(("url", "cookies"), [("https://pr-1.shop.test", {"sid": "1"}), ("https://other.test", {})])
def test_only_previews_that_the_operator_named_get_the_session(url, cookies):
    session = SessionSettings(hosts=("*.shop.test",), cookies={"sid": "1"})
    request = HealRequest.model_construct(preview_url=url, session=session, settings=Settings(), private_networks=())
    assert request.replay_target.session.cookies == cookies
