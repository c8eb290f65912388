"""The locator-only check that runs before every commit."""

import pytest

from locator_healer.source.registry import is_locator_edit


def is_edit_allowed(code, old, new, path="tests/a.spec.ts"):
    assert old in code
    return is_locator_edit(path, code.encode(), code.replace(old, new, 1).encode())


@pytest.mark.parametrize(
    ("code", "old", "new"),
    [
        ("await page.locator('#a').click();", "locator('#a')", "getByRole('button', { name: /go/i, exact: true })"),
        ("this.save = page\n  .locator('#a');", "('#a')", "('form')\n  .getByText('Save')\n  .nth(-1)"),
        ("const row = (id) => page.locator(`#row-${id}`);", "locator(`#row-${id}`)", "getByTestId(`line-${id}`)"),
        ("page.getByText(name, { timeout });", "getByText(name, {", "getByRole('link', { name,"),
        ("page.locator(SELECTORS.save /* why */);", "locator(SELECTORS.save", "getByLabel('Save'"),
        ("rows.filter({ hasText: 'a' }).first();", "hasText: 'a'", "has: this.page.getByText('a')"),
        ("await list.locator('.item').locator('a').click();", ".locator('.item')", ""),
        ("await this.line(name).click();", "line(name)", "line(name).first()"),
        ("await expect(page.locator('#a')).toHaveText('5');", "#a", "#b"),
        ("await page.fill('#a', 'text');", "#a", '[data-testid="a"]'),
        ("await page.click('#' + prefix + '-a');", "-a", "-b"),
        ("await page.fill('#a', text);", "fill('#a', ", "getByLabel('A').fill("),
        ("cy.byId('a', { timeout: 9 }).click();", "byId('a'", "contains('Go'"),
        ("page.locator(FORM + ('#a' as string));", "#a", "#b"),
        ("this.form.getByText('a').click();", "form.getByText", "page.getByTestId"),
        ("await page.dragAndDrop('#a', '#b');", "#b", "#c"),
        ("export const SAVE = '.save'; page.locator(SAVE);", ".save", ".store"),
        ("export default { login: { submit: '#a' } } as const;", "#a", "#b"),
        ("class P { save = '#a'; get b() { return '#b'; } }", "#b", "#c"),
        ("const NAME = /save/i;", "save", "store"),
        ("await form.submitWith('Save');", "Save", "Store"),
        ("cy.get('.a').find('b').type('x');", "get('.a').find('b')", "contains('button', 'Go')"),
        ("cy.getBySel('a').should('be.visible');", "'a'", "'b'"),
    ],
)
def test_locator_edit_is_allowed(code, old, new):
    assert is_edit_allowed(code, old, new)


def test_selector_edit_in_a_json_fixture_is_allowed():
    assert is_edit_allowed('{\n  "login": { "submit": "#a" }\n}\n', "#a", "#b", "cypress/fixtures/selectors.json")


@pytest.mark.parametrize(
    ("code", "old", "new"),
    [
        ("page.locator('#a').click();", "click();", "click(); steal();"),
        ("page.locator('#a').click();", "'#a'", "steal()"),
        ("page.locator('#a').click();", "'#a'", "`${steal()}`"),
        ("page.locator('#a').click();", "'#a'", "process.env.SECRET"),
        ("page.locator('#a').click();", "'#a'", "'a', { has: steal().locator('b') }"),
        ("page.locator('#a').click();", "'#a'", "'a', { [steal()]: 1 }"),
        ("page.locator('#a').click();", "'#a'", "'a', { get b() { steal(); } }"),
        ("page.getByText('steal()').click();", "'steal()'", "steal()"),
        ("page.locator('#a').click();", "locator('#a')", "evaluate('1').locator('#a')"),
        ("page.locator('#a').click();", "click", "dblclick"),
        ("page.locator('#a').click();", "page", "other"),
        ("page.locator('#a').click();", "page", "// page"),
        ("expect(page.locator('#a')).toHaveText('5');", "'5'", "'6'"),
        ("expect(page.locator('#a')).toBeVisible();", ".toBe", ".not.toBe"),
        ("expect(page.locator('#a')).toHaveCount(5);", "5", "6"),
        ("const TOTAL = '5'; expect(a).toHaveText(TOTAL);", "'5'", "'6'"),
        ("cy.get('a').should('have.text', '5');", "'5'", "'6'"),
        ("page.fill('#a', 'text');", "text", "other"),
        ("field.dispatchEvent('click');", "click", "submit"),
        ("field.fill('text', { force: true });", "text", "other"),
        ("page.fill('#a', 'text');", "fill('#a', 'text')", "locator('#a').fill('other')"),
        ("cy.visit('/a').find('b');", "visit('/a')", "get('a')"),
        ("page.goto('/a');", "/a", "/b"),
        ("request.get('/a');", "/a", "/b"),
        ("page.evaluate('1');", "1", "steal()"),
        ("execSync('ls');", "ls", "rm"),
        ("import a from './a';", "./a", "./b"),
        ("export * from './a';", "./a", "./b"),
        ("process.env.URL = 'a';", "'a'", "'b'"),
        ("const a = { 'key': 1 };", "key", "other"),
        ("const A = `a`;", "`a`", "`${steal()}`"),
        ("if (mode === 'a') go();", "'a'", "'b'"),
        ("test('a', () => {});", "test(", "test.skip("),
        ("items.filter((item) => item.ok).map(f);", ".filter((item) => item.ok)", ""),
    ],
)
def test_other_edit_is_rejected(code, old, new):
    assert not is_edit_allowed(code, old, new)


@pytest.mark.parametrize(
    "path",
    [".github/a.js", "package.json", "a/playwright.config.ts", "a.sh", "../a.ts", "node_modules/a.js", ".eslintrc.js"],
)
def test_edit_outside_test_code_is_rejected(path):
    assert not is_edit_allowed("const a = '#a';", "#a", "#b", path)
