"""`record` around Cypress, in a project with no support file."""

import pytest

from locator_healer.baseline.storage import load_baseline
from locator_healer.core.locations import TestId
from locator_healer.locators.frameworks import LOCATOR_APIS
from locator_healer.locators.model import Locator
from tests.support.cypress import SPEC, create_minimal_cypress_project
from tests.support.projects import run_healer
from tests.support.sites import serve_site

PAGE = """<h1 id="t1">Notes</h1><input id="pin" oninput="t2.textContent = value"><b id="t2"></b>
<button id="b1">Save</button>
<script>setTimeout(() => document.body.insertAdjacentHTML('beforeend', '<p id="late">Synced</p>'), 300)</script>"""
SPEC_SOURCE = """beforeEach(() => cy.visit('/'));
it('acts', () => { cy.get('#pin').type('planted-51'); cy.get('#t2').click(); cy.get('#b1').click(); });
it('asserts', () => { cy.get('#late').should('be.visible'); cy.get('#none').should('not.exist'); });
it('fails', { retries: 1 }, () => { cy.get('#t1').click(); cy.get('#no', { timeout: 50 }); });
it('fails too', () => { throw new Error('as it should'); });
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    files = {"package.json": '{"scripts": {"e2e": "cypress run"}}'}
    project = create_minimal_cypress_project(tmp_path_factory.mktemp("record") / "checkout", SPEC_SOURCE, files)
    with serve_site({"/": PAGE}) as site:
        command = ("record", "--out", "../baseline", "--", "npm", "run", "e2e")
        return project.parent / "baseline", run_healer(project, *command, CYPRESS_BASE_URL=site.url, NO_COLOR="1")


def test_the_run_keeps_its_reporter_its_retries_and_its_exit_status(recording):
    _, process = recording
    assert process.returncode == 2, process.stdout + process.stderr  # Cypress exits with the number of failures
    assert all(text in process.stdout for text in ("✓ acts", "(Attempt 1 of 2) fails", "2 passing", "2 failing"))


def test_only_tests_that_pass_are_recorded_with_their_assertions(recording):
    baseline_directory, _ = recording
    baseline = load_baseline(baseline_directory)

    def get_recorded_text(title, selector):
        fingerprint = baseline.find_fingerprint(
            TestId(SPEC, (title,)), Locator(LOCATOR_APIS["cypress"].parse_call("get", [selector]))
        )
        return fingerprint.element.text if fingerprint else None

    assert [
        get_recorded_text("acts", "#b1"),
        get_recorded_text("asserts", "#late"),
        get_recorded_text("fails", "#t1"),
    ] == ["Save", "Synced", None]
    assert get_recorded_text("acts", "#t2") == "***"
