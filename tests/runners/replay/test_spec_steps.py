"""The steps that a spec writes as literals, read without running it."""

import pytest

from locator_healer.core.locations import TestId
from locator_healer.locators.model import Dialect
from locator_healer.locators.printer import format_locator
from locator_healer.runners.registry import get_adapter
from locator_healer.runners.replay.executor import is_repeatable
from locator_healer.runners.replay.spec import SpecReader
from locator_healer.source.files import MemoryFiles
from locator_healer.source.registry import create_codebase

STOP = "stop"


def read_steps(framework, body, preamble="", is_authenticated=False, **other_files):
    """Describe the steps of a test with `body`, ending with STOP at the first one that is not repeatable."""
    if framework == "cypress":
        spec, text = "cypress/e2e/a.cy.js", f"{preamble}\nit('t', () => {{ {body} }});"
    else:
        imports = "import { test, expect } from '@playwright/test';"
        spec, text = "a.spec.ts", f"{imports}\n{preamble}\ntest('t', async ({{ page }}) => {{ {body} }});"
    files = MemoryFiles({path: source.encode() for path, source in {spec: text, **other_files}.items()})
    dialect = Dialect(framework)
    descriptions = []
    for step in SpecReader(files, create_codebase(files, dialect), get_adapter(framework), is_authenticated).read_steps(
        TestId(spec, ("t",))
    ):
        if not is_repeatable(step):
            return [*descriptions, STOP]
        values = [str(step.params[name]) for name in ("url", "value", "text", "key") if name in step.params]
        usage_parts = [step.usage.kind, format_locator(step.usage.locator, dialect)] if step.usage else []
        descriptions.append(" ".join([step.method, *usage_parts, *values]))
    return descriptions


def test_playwright_through_hooks_helpers_and_page_objects():
    preamble = """
      class Cart {
        constructor(page) { this.page = page; this.coupon = page.getByLabel('Coupon'); }
        async redeem(code) { await this.coupon.fill(code); await this.page.keyboard.press('Enter'); }
      }
      test.beforeEach(async ({ page }) => { await page.goto('/cart'); });
      test.afterEach(async ({ page }) => { await page.goto('/reset'); });
      test.describe('other', () => { test.beforeEach(async ({ page }) => { await page.goto('/other'); }); });"""
    body = """
      await test.step('redeem', async () => { await new Cart(page).redeem('FIRST'); });
      await page.click('#pay');
      await expect(page.locator('.spinner')).toBeHidden();
      await expect(page.getByRole('status')).toHaveText('Paid');"""
    assert read_steps("playwright", body, preamble) == [
        "goto /cart",
        "fill action getByLabel('Coupon') FIRST",
        "keyboardPress Enter",
        "click action locator('#pay')",
        "expect absence locator('.spinner')",
        "expect assertion getByRole('status')",
    ]


@pytest.mark.parametrize(
    "line",
    [
        "await page.evaluate(() => localStorage.clear());",
        "await page.route('**/api', (route) => route.abort());",
        "page.on('dialog', (dialog) => dialog.accept());",
        "await page.fill('#name', process.env.NAME);",
        "await page.locator(`#row-${Date.now()}`).click();",
        "await page.locator('#file').setInputFiles('a.png');",
        "if (process.env.CI) await page.click('#a');",
        "for (const row of rows) await page.click('#a');",
        "await seedDatabase();",
        "await page.locator('#a').evaluate((element) => element.remove());",
    ],
)
def test_playwright_replay_stops_at_code_and_non_literal_arguments(line):
    assert read_steps("playwright", f"await page.goto('/'); {line} await page.click('#b');") == ["goto /", STOP]


def test_cypress_through_commands_sessions_scopes_and_fixtures():
    support = """Cypress.Commands.add('logIn', (name) => cy.session(name, () => {
      cy.visit('/login'); cy.get('#name').type(`${name}{enter}`); }));"""
    body = """
      cy.get('form').within(() => { cy.contains('button', 'Search').click(); });
      cy.fixture('names').then((names) => { cy.get(names.pay).should('be.enabled').click(); });
      cy.get('.error').should('not.exist');
      cy.contains('Paid');"""
    other_files = {
        "cypress.config.js": "module.exports = {};",
        "cypress/support/commands.js": support,
        "cypress/fixtures/names.json": '{"pay": "#pay"}',
    }
    assert read_steps("cypress", body, "beforeEach(() => cy.logIn('ann'));", **other_files) == [
        "goto /login",
        "type action get('#name') ann",
        "keyboardPress Enter",
        "waitForSelector wait get('form')",
        "click action get('form').contains('button', 'Search')",
        "waitForSelector assertion get('#pay')",
        "click action get('#pay')",
        "waitForSelector absence get('.error')",
        "waitForSelector assertion contains('Paid')",
    ]


@pytest.mark.parametrize(
    "line",
    [
        "cy.intercept('GET', '/api', { fixture: 'a' });",
        "cy.intercept('/api', { fixture: 'a' });",
        "cy.task('seed');",
        "cy.request('POST', '/api/seed', { name: Cypress.env('name') });",
        "cy.get('#a').then(($a) => $a.remove());",
        "cy.get('#a').invoke('remove');",
        "cy.get('#a').type(Cypress.env('name'));",
        "cy.window().invoke('reset');",
        "cy.visit('/a', { onBeforeLoad(window) { window.flag = 1; } });",
        "cy.unknownCommand();",
        "localStorage.setItem('flag', '1');",
    ],
)
def test_cypress_replay_stops_at_code_and_non_literal_arguments(line):
    assert read_steps("cypress", f"cy.visit('/'); {line} cy.get('#b').click();") == ["goto /", STOP]


def test_the_operators_session_replaces_a_login_that_is_not_repeatable():
    preamble = "const logIn = () => cy.task('signIn');"
    assert read_steps("cypress", "logIn(); cy.visit('/');", preamble) == [STOP]
    assert read_steps("cypress", "logIn(); cy.visit('/');", preamble, is_authenticated=True) == ["goto /"]


def test_a_recursive_helper_terminates():
    assert read_steps("cypress", "again();", "function again() { again(); again(); }") == [STOP]
