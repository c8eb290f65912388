"""Each suite edits `#it`. Comments mark the expected assertions; tests titled `runs…` must be selected."""

# ruff: noqa: E501  (a case is easiest to read on one line)

import json

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from locator_healer.core.locations import SourceLocation, TestId, TextEdit
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.locators.model import Dialect
from locator_healer.source.files import DirectoryFiles
from locator_healer.source.javascript.syntax import ParsedFile
from locator_healer.source.registry import create_codebase
from tests.source.suites import InlineSuite
from tests.support.projects import FIXTURES


def find_edit_usages(suite):
    path, content = next((path, content) for path, content in suite.files.items() if b"#it" in content)
    return suite.codebase.find_usages([TextEdit(path, content.index(b"#it"), "#it", "#new", 0)])


def assert_expected_usages(text, framework=None):
    suite = InlineSuite(text, framework)
    usages = find_edit_usages(suite)
    assert {(location.file, location.line) for location in usages.assertions} == suite.find_lines_containing(
        "// asserted"
    )
    assert {(location.file, location.line) for location in usages.absence_checks} == suite.find_lines_containing(
        "// absent"
    )
    tests = [test for path in suite.files for test in suite.codebase.list_tests(path)]
    selected = {
        test.titles
        for test in tests
        if TestId(test.location.file, test.titles, line=test.location.line) in usages.selection
    }
    assert selected == {test.titles for test in tests if test.titles[-1].startswith("runs")}


def wrap_in_test(body):
    lines = "".join(f"  {line.strip()}\n" for line in body.strip().splitlines())
    return (
        f"it('runs', () => {{\n{lines}}});" if "cy." in body else f"test('runs', async ({{ page }}) => {{\n{lines}}});"
    )


ACTION_CASES = [
    "await page.locator('#it').click();",
    "await page.click('#it');",
    "await page.fill('#it', 'text');",
    "await page.dragAndDrop('#a', '#it');",
    "await page.locator('#a').dragTo(page.locator('#it'));",
    "await (await page.$('#it'))!.click();",
    "await (await (await page.$('form')).$('#it')).click();",
    "await page.locator('tr').filter({ has: page.locator('#it') }).getByRole('link').first().click();",
    "await page.frameLocator('#it').getByLabel('Name').fill('x');",
    "for (const row of await page.locator('#it').all()) await row.click();",
    "await Promise.all([page.waitForNavigation(), page.click('#it')]);",
    "await page.locator('#it').waitFor(); await page.locator('#it').click();",
    "const a = page.locator('#it'); await a.waitFor({ state: 'visible' }); await a.fill('x');",
    "await page.waitForSelector('#it'); await page.locator('#it').click();",
    "const a = await page.waitForSelector('#it'); await a.click();",
    "const a = page.locator('#it'); if (await a.isVisible()) await a.click();",
    "const a = page.locator('#it'); for (let i = 0; i < await a.count(); i++) await a.nth(i).click();",
    "await page.goto(await page.locator('#it').getAttribute('href'));",
    "await page.locator('#b').fill(await page.locator('#it').innerText());",
    "console.log(`got ${await page.locator('#it').textContent()}`);",
    "await page.locator('#it').click().catch(() => {});",
    "await page.locator('#it').evaluate((element) => element.click());",
    "await page.addLocatorHandler(page.locator('#it'), async (overlay) => overlay.click());",
    "await expect(async () => { await page.locator('#it').click(); await expect(page).toHaveURL('/'); }).toPass();",
    "await test.step('a step', () => page.locator('#it').click());",
    "{ const a = page.locator('#it'); await a.click(); } { const a = page.locator('#b'); await expect(a).toBeVisible(); }",
    "const [a, b] = [page.locator('#it'), page.locator('#b')]; await a.click(); await expect(b).toBeVisible();",
    "const s = { a: '#it', b: '#b' }; await page.click(s.a); await expect(page.locator(s['b'])).toBeVisible();",
    "const s = '#it'; await test.step(`click ${s}`, async () => { await page.click(s); });",
    "const s = '#it'; await page.click(s); await expect(page.locator('#b'), `after ${s}`).toBeVisible();",
    "const expected = page.locator('#it'); await expected.click();",
    "await page.locator('#it').screenshot({ path: 'a.png' });",
    "cy.get('#it').click();",
    "cy.get('#it').find('a').eq(1).parent().type('x').blur();",
    "cy.contains('#it', 'Save').scrollIntoView().click({ force: true });",
    "cy.get('#it').as('a'); cy.get('@a').click();",
    "cy.get('#it').within(() => { cy.get('input').type('x'); cy.contains('Go').click(); });",
    "cy.get('#it').each(($row) => { cy.wrap($row).click(); });",
    "cy.get('#it').invoke('removeAttr', 'target').click();",
    "cy.get('#it').invoke('attr', 'href').then((href) => { cy.visit(href); });",
    "cy.get('#it').click().get('#b').should('exist');",
    "cy.get('#it').click().then(() => { cy.get('#b').should('exist'); });",
    "cy.get('#b').should('be.visible').get('#it').click();",
    "cy.get('#b').should('be.visible').find('#it').click();",
    "cy.get('body').then(($body) => { if ($body.find('#it').length) { cy.get('#b').click(); } });",
]

HOLD_CASES = [
    "await expect(page.locator('#it')).toBeVisible();",
    "await expect.soft(page.locator('#it'), 'why').toHaveText('x');",
    "await test.expect(page.locator('#it').first()).not.toHaveText('x');",
    "await expect(page.locator('#it').getByRole('row')).toHaveCount(3);",
    "await expect(page.locator('tr', { has: page.locator('#it') })).toBeVisible();",
    "await expect(page.locator('#a').or(page.locator('#it'))).toBeVisible();",
    "await expect(page).toHaveScreenshot({ mask: [page.locator('#it')] });",
    "expect(await page.textContent('#it')).toBe('x');",
    "expect(await page.$eval('#it', (e) => e.value)).toBe('x');",
    "expect((await page.$$('#it')).length).toBe(2);",
    "expect(await page.$('#it')).not.toBeNull();",
    "expect(await page.locator('#it').isVisible().catch(() => false)).toBe(true);",
    "expect(await page.locator('#it').isHidden()).toBeFalsy();",
    "expect(await page.locator('#it').screenshot()).toMatchSnapshot();",
    "const t = await page.locator('#it').innerText(); const n = parseInt(t.replace('€', '')) * 2; expect(n).toBe(4);",
    "const t = await page.locator('#it').innerText(); await expect(page.locator('#b')).toHaveText(`Hi ${t}`);",
    "const t = await page.locator('#it').innerText(); await expect(page.getByText(t)).toBeVisible();",
    "const { width } = await page.locator('#it').boundingBox(); expect(width).toBeGreaterThan(1);",
    "const all = []; for (const r of await page.locator('#it').all()) all.push(await r.innerText()); expect(all).toEqual(['a']);",
    "const t = await Promise.all((await page.locator('#it').all()).map((r) => r.innerText())); expect(t).toEqual(['a']);",
    "const [a] = await Promise.all([page.locator('#it').count(), 1]); expect(a).toBe(1);",
    "let sum = 0; for (const t of await page.locator('#it').allInnerTexts()) sum += Number(t); expect(sum).toBe(3);",
    "(await page.locator('#it').allInnerTexts()).forEach((t) => expect(t).toContain('a'));",
    "await page.locator('#it').innerText().then((t) => expect(t).toBe('a'));",
    "const seen = {}; seen.t = await page.locator('#it').innerText(); expect(seen).toEqual({ t: 'a' });",
    "await expect.poll(() => page.locator('#it').count()).toBe(2);",
    "await expect.poll(async () => { return await page.locator('#it').innerText(); }).toBe('x');",
    "expect(PRICES[await page.locator('#it').innerText()]).toBe(3);",
    "assert.equal(await page.locator('#it').innerText(), 'x');",
    "strictEqual(await page.locator('#it').innerText(), 'x');",
    "(await page.locator('#it').innerText()).should.equal('x');",
    "if (!(await page.locator('#it').isVisible())) throw new Error('gone');",
    "if ((await page.locator('#it').count()) === 0) { throw new Error('gone'); }",
    "if ((await page.locator('#it').innerText()) !== 'x') throw new Error('wrong');",
    "if (await page.locator('#it').isVisible()) { await expect(page.locator('#b')).toBeVisible(); }",
    "let seen = false; if (await page.locator('#it').isVisible()) seen = true; expect(seen).toBe(true);",
    "test.skip(!(await page.locator('#it').isVisible()), 'not there');",
    "await page.locator('#it').waitFor();",
    "await page.waitForSelector('#it');",
    "await page.locator('#it').click({ trial: true });",
    "const a = page.locator('#it'); await a.click(); await a.waitFor();",
    "await page.locator('#it').waitFor(); await page.locator('#b').click();",
    "const a = page.locator('#it'); await a.waitFor(); await a.getByRole('button').click();",
    "try { await page.locator('#it').waitFor(); } catch { test.fail(); }",
    "await page.waitForFunction((s) => document.querySelector(s), '#it');",
    "expect(await page.evaluate(() => document.querySelector('#it').value)).toBe('x');",
    "await expect(page.locator('#it').click({ timeout: 9 })).rejects.toThrow();",
    "await checkWithALibrary(page.locator('#it'));",
    "await new AxeBuilder({ page }).include('#it').analyze();",
    "for (const s of ['#a', '#it']) await expect(page.locator(s)).toBeVisible();",
    "for (const [, s] of Object.entries({ a: '#it' })) await expect(page.locator(s)).toBeVisible();",
    "const m = new Map([['a', '#it']]); await expect(page.locator(m.get('a'))).toBeVisible();",
    "await expect(page.locator(['main', '#it'].join(' '))).toBeVisible();",
    "await expect(page.getByText(new RegExp('#it', 'i'))).toBeVisible();",
    "const a = wide ? page.locator('#it') : page.locator('#b'); await expect(a).toBeVisible();",
    "const a = await test.step('find', async () => page.locator('#it')); await expect(a).toBeVisible();",
    "cy.get('#it');",
    "cy.get('#it').should('not.be.visible');",
    "cy.contains('#it', 'Saved');",
    "cy.get('#it').contains('Saved');",
    "cy.get('#it').should('be.visible').click();",
    "cy.get('#it').type('x').should('have.value', 'x');",
    "cy.get('#it').find('li').should(($li) => {});",
    "cy.get('#it').invoke('text').should('eq', 'x');",
    "cy.get('#it').its('length').should('be.gt', 1);",
    "cy.get('#it').invoke('val').then((v) => { expect(v).to.equal('x'); });",
    "cy.get('#it').then(($a) => { expect($a.text().trim()).to.eq('x'); });",
    "cy.get('#it').then(($a) => { const t = $a.text(); cy.get('#b').should('contain', t); });",
    "cy.get('#it').each(($a) => cy.wrap($a).should('be.visible'));",
    "cy.get('#it').then(() => {});",
    "cy.get('#it').as('a').click(); cy.get('@a').should('be.disabled');",
    "cy.get('#it').invoke('text').as('t'); cy.get('@t').then((t) => cy.contains(t));",
    "cy.get('#it').within(() => { cy.get('input').type('x'); cy.contains('Saved'); });",
    "cy.get('#it').get('#b').click();",
    "cy.get('#it').matchImageSnapshot();",
    "cy.get('#b').should('have.descendants', '#it');",
    "cy.get('form').then(($form) => { expect($form.find('#it')).to.have.length(2); });",
    "expect(Cypress.$('#it').text()).to.eq('x'); cy.log('');",
]

ABSENCE_CASES = [
    "await expect(page.locator('#it')).toBeHidden();",
    "await expect(page.locator('#it')).not.toBeVisible();",
    "await expect(page.locator('#it')).toBeVisible({ visible: false });",
    "await expect(page.locator('#it')).not.toBeAttached();",
    "await expect(page.locator('#it')).toHaveCount(0);",
    "expect(await page.locator('#it').count()).toBe(0);",
    "expect(await page.locator('#it').isVisible()).toBeFalsy();",
    "expect(await page.isHidden('#it')).toBe(true);",
    "expect(await page.$('#it')).toBeNull();",
    "expect(await page.$$('#it')).toHaveLength(0);",
    "await expect.poll(() => page.locator('#it').count()).toBe(0);",
    "await page.locator('#it').waitFor({ state: 'detached' });",
    "const gone = { state: 'hidden' }; await page.waitForSelector('#it', gone);",
    "if (await page.locator('#it').isVisible()) throw new Error('still there');",
    "cy.get('#it').should('not.exist');",
    "cy.get('#it').should('have.length', 0);",
    "cy.get('body').then(($body) => { expect($body.find('#it').length).to.equal(0); });",
]


@pytest.mark.parametrize("body", ACTION_CASES)
def test_action_is_not_an_assertion(body):
    assert_expected_usages(wrap_in_test(body))


@pytest.mark.parametrize("body", HOLD_CASES)
def test_assertion_is_detected(body):
    assert_expected_usages(wrap_in_test(body + " // asserted"))


@pytest.mark.parametrize("body", ABSENCE_CASES)
def test_absence_check_is_distinguished_from_assertion(body):
    assert_expected_usages(wrap_in_test(body + " // absent"))


SUITE_CASES = {
    "a field that another spec asserts": """
        import { Form } from './form';
        test('runs', async ({ page }) => { await new Form(page).send(); });
        test('other', async ({ page }) => { await new Form(page).name.fill('x'); });
        --- e2e/b.spec.ts
        import { test, expect } from './fixtures';
        test('runs too', async ({ form: { save } }) => {
          await expect(save).toBeEnabled(); // asserted
        });
        test('other too', async ({ form }) => { await expect(form.name).toBeEmpty(); });
        --- e2e/fixtures.ts
        import { test as base } from '@playwright/test';
        import { Form } from './form';
        export const test = base.extend({ form: async ({ page }, use) => { await use(new Form(page)); } });
        --- e2e/form.ts
        export class Form {
          constructor(page) { this.save = page.locator('#it'); this.name = page.locator('#name'); }
          async send() { await this.save.click(); }
        }
    """,
    "a field of the same name in another class": """
        class A { constructor(readonly page) {} get save() { return this.page.locator('#it'); } }
        class B { constructor(readonly page) {} get save() { return this.page.locator('#b'); } }
        test('runs', async ({ page }) => { await new A(page).save.click(); });
        test('other', async ({ page }) => { await expect(new B(page).save).toBeVisible(); });
    """,
    "a field of an object of unknown type": """
        class A { save = this.page.locator('#it'); }
        test('runs', async ({ page }) => { await new A(page).save.click(); });
        test('runs too', async ({ page }) => {
          await expect(container.resolve('a').save).toBeVisible(); // asserted
        });
    """,
    "a field that an untyped helper takes from other objects": """
        class A { save = this.page.locator('#it'); }
        const see = ({ save }) => expect(save).toBeVisible();
        const seeToo = (form) => expect(form.save).toBeVisible(); // asserted
        test('runs', async ({ page }) => { await new A(page).save.click(); });
        test('runs too', async ({ page }) => { await seeToo(new A(page)); });
        test('other', async ({ page, save }) => { await see({ save }); await seeToo({ save }); });
    """,
    "a method that only a decorator's framework calls": """
        class Button {
          constructor(readonly element) {}
          @Then('it shows') async isShown() {
            await expect(this.element).toBeVisible(); // asserted
          }
        }
        test('runs', async ({ page }) => { await new Button(page.locator('#it')).element.click(); });
    """,
    "a base class that asserts what a subclass defines": """
        abstract class Base {
          async isShown() {
            await expect(this.root).toBeVisible(); // asserted
          }
        }
        class A extends Base { readonly root = this.page.locator('#it'); }
        test('runs', async ({ page }) => { await new A(page).isShown(); });
        test('other', async ({ page }) => { await page.goto('/'); });
    """,
    "a method that a subclass overrides to assert": """
        class Base {
          async ready(element) {}
          async send() { const save = this.page.locator('#it'); await this.ready(save); await save.click(); }
        }
        class A extends Base {
          async ready(element) { await expect(element).toBeEnabled(); } // asserted
        }
        class Other { async ready(element) { await expect(element).toBeEnabled(); } }
        test('runs', async ({ page }) => { await new A(page).send(); });
    """,
    "a read that is passed to a callback": """
        const withTotal = async (page, check) => check(await page.locator('#it').innerText()); // asserted
        test('runs', async ({ page }) => { await withTotal(page, (total) => expect(total).toBe('3')); });
    """,
    "a private field behind a page manager": """
        class A { #save; constructor(page) { this.#save = page.locator('#it'); } async send() { await this.#save.click(); } }
        class App { constructor(page) { this.a = new A(page); } onA() { return this.a; } }
        let app: App;
        test.beforeEach(({ page }) => { app = new App(page); });
        test('runs', async () => { await app.onA().send(); });
        test('other', async () => { app.onA(); });
    """,
    "a helper's other calls": """
        const byId = (page, id) => page.locator(`main ${id}`);
        test('runs', async ({ page }) => { await byId(page, '#it').click(); });
        test('other', async ({ page }) => { await expect(byId(page, '#b')).toBeVisible(); });
    """,
    "a helper's own template": """
        const row = (page, id) => page.locator(`#it-${id}`);
        test('runs', async ({ page }) => { await row(page, 1).click(); });
        test('runs too', async ({ page }) => {
          await expect(row(page, 2)).toBeVisible(); // asserted
          await expect(row(page, 3)).toBeHidden(); // absent
        });
    """,
    "wrappers that wait and then act": """
        class Base {
          async ready(target) { await target.waitFor(); }
          async press(target: string | Locator) {
            const element = typeof target === 'string' ? this.page.locator(target) : target;
            await this.ready(element);
            await element.click();
          }
          async see(selector) { await expect(this.page.locator(selector)).toBeVisible(); }
        }
        class A extends Base { async go() { await this.press('#it'); await this.see('#b'); } }
        test('runs', async ({ page }) => { await new A(page).go(); });
        test('other', async ({ page }) => { await new A(page).press('#b'); });
    """,
    "a wrapper named like an action, that asserts": """
        class A {
          async click(selector) {
            await expect(this.page.locator(selector)).toBeEnabled(); // asserted
            await this.page.click(selector);
          }
        }
        test('runs', async ({ page }) => { await new A(page).click('#it'); });
    """,
    "a method on an object of unknown type": """
        class A {
          async see(selector) {
            await expect(this.page.locator(selector)).toBeVisible(); // asserted
          }
        }
        test('runs', async ({ unknown }) => { await unknown.see('#it'); });
    """,
    "a component class whose other objects are asserted": """
        class Component {
          constructor({ page, selector }) { this.page = page; this.selector = selector; }
          get element() { return this.page.locator(this.selector); }
          async isShown() { await expect(this.element).toBeVisible(); }
        }
        class Button extends Component {
          constructor(page, selector) { super({ page, selector }); }
          async press() { await test.step('press', () => this.element.click()); }
        }
        class Form {
          constructor(page) { this.save = new Button(page, '#it'); this.undo = new Button(page, '#b'); }
          async send() { await this.save.press(); await this.undo.isShown(); }
        }
        test('runs', async ({ page }) => { await new Form(page).send(); });
        test('other', async ({ page }) => { await new Form(page).undo.press(); });
    """,
    "a component object that is asserted": """
        class Button {
          constructor(private readonly element: Locator) {}
          async press() { await this.element.click(); }
          async isShown() {
            await expect(this.element).toBeVisible(); // asserted
          }
        }
        const save = (page) => new Button(page.locator('#it'));
        test('runs', async ({ page }) => { await save(page).press(); });
        test('runs too', async ({ page }) => { await save(page).isShown(); });
        test('other', async ({ page }) => { await new Button(page.locator('#b')).isShown(); });
    """,
    "a table read by key": """
        const FIELDS = { save: '#it', note: '#b' };
        const press = (page, name) => page.click(FIELDS[name]);
        const see = (page, name) => expect(page.locator(FIELDS[name])).toBeVisible();
        test('runs', async ({ page }) => { await press(page, 'save'); });
        test('other', async ({ page }) => { await see(page, 'note'); await press(page, 'note'); });
    """,
    "a table read by a key that is not known": """
        const FIELDS = { save: '#it', note: '#b' };
        const see = (page, name) => expect(page.locator(FIELDS[name])).toBeVisible(); // asserted
        test('runs', async ({ page }) => { await see(page, process.env.FIELD); });
    """,
    "a field read by key": """
        class A {
          save = this.page.locator('#it');
          see(name) { return expect(this[name]).toBeVisible(); } // asserted
        }
        test('runs', async ({ page }) => { await new A(page).see('save'); });
    """,
    "a read that a method returns": """
        class A { async total() { const text = await this.page.locator('#it').innerText(); return { sum: +text }; } }
        test('runs', async ({ page }) => {
          const { sum } = await new A(page).total();
          expect(sum).toBe(3); // asserted
        });
    """,
    "a wait that a method converts to a boolean": """
        async function isThere(page) {
          try { await page.locator('#it').waitFor(); return true; } catch { return false; } // asserted
        }
        test('runs', async ({ page }) => { expect(await isThere(page)).toBe(true); });
    """,
    "an enum through re-exports and a path alias": """
        import { Ids as Known } from '@support';
        test('runs', async ({ page }) => {
          await expect(page.locator(Known.Save)).toBeVisible(); // asserted
        });
        test('other', async ({ page }) => { await page.click(Known.Undo); });
        --- e2e/b.spec.ts
        import { test } from '@playwright/test';
        import * as all from '../support/index.js';
        test('runs too', async ({ page }) => { await page.click(all.ids.Id.Save); });
        --- tsconfig.json
        { // a comment
          "compilerOptions": { "paths": { "@support": ["./support/index.ts"] } } }
        --- support/index.ts
        export * from './names';
        export * as ids from './ids';
        --- support/names.ts
        export { Id as Ids } from './ids';
        --- support/ids.ts
        export enum Id { Save = '#it', Undo = '#b' }
    """,
    "CommonJS and JSON": """
        const { test, expect } = require('@playwright/test');
        const { form: { save } } = require('.');
        test('runs', async ({ page }) => {
          await expect(save(page)).toBeVisible(); // asserted
        });
        --- e2e/index.js
        exports.form = require('./form');
        --- e2e/form.js
        const selectors = require('./selectors.json');
        module.exports = { save(page) { return page.locator(selectors.form.save); } };
        --- e2e/selectors.json
        { "form": { "save": "#it" } }
    """,
    "a default export, a namespace and a static field": """
        import A from './a';
        test('runs', async ({ page }) => {
          await expect(page.locator(A.SAVE)).toBeVisible(); // asserted
        });
        --- e2e/a.ts
        namespace Ids { export const save = '#it'; }
        export default class A { static readonly SAVE = Ids.save; }
    """,
    "an object's own methods": """
        const form = {
          save: '#it',
          async see(page) {
            await expect(page.locator(this.save)).toBeVisible(); // asserted
          },
        };
        test('runs', async ({ page }) => { await form.see(page); });
    """,
    "an object that a library merges": """
        import merge from 'lodash/merge';
        const all = merge({}, { form: { save: '#it' } });
        test('runs', async ({ page }) => {
          await expect(page.locator(all.form.save)).toBeVisible(); // asserted
        });
    """,
    "a locator as a fixture": """
        import { test as base, expect } from '@playwright/test';
        const test = base.extend({ save: async ({ page }, use) => use(page.locator('#it')) });
        test('runs', async ({ save }) => {
          await expect(save).toBeVisible(); // asserted
        });
        test('other', async ({ page }) => {});
    """,
    "a fixture that acts, and one that builds on it": """
        import { test as base } from '@playwright/test';
        const test = base.extend({
          user: async ({ page }, use) => { await page.click('#it'); await use(page); },
          admin: async ({ user }, use) => { await use(user); },
        });
        test('runs', async ({ user }) => {});
        test('runs too', async ({ admin }) => {});
        test('other', async ({ page }) => {});
    """,
    "an automatic fixture": """
        import { test } from './fixtures';
        test('runs', async () => {});
        --- e2e/b.spec.ts
        import { test } from '@playwright/test';
        test('other', async ({ page }) => {});
        --- e2e/fixtures.ts
        import { test as base } from '@playwright/test';
        export const test = base.extend({ consent: [async ({ page }, use) => { await page.click('#it'); await use(); }, { auto: true }] });
    """,
    "a hook": """
        test.describe('a', () => {
          test.afterEach(async ({ page }) => { await page.click('#it'); });
          test('runs', async () => {});
          test.describe.serial('b', () => { ['x'].forEach((x) => test.skip(`runs ${x}`, async () => {})); });
        });
        test('other', async () => {});
    """,
    "a function given as a test's body": """
        async function body({ page }) { await page.click('#it'); }
        test('runs', body);
        test('other', async () => {});
    """,
    "global setup": """
        test('runs', async () => {});
        --- setup.ts
        import { chromium } from '@playwright/test';
        export default async function () { const page = await (await chromium.launch()).newPage(); await page.click('#it'); }
        --- playwright.config.ts
        import setup from './setup';
        export default defineConfig({ globalSetup: require.resolve('./setup'), other: setup() });
    """,
    "recursion": """
        async function retry(page, selector, left) { try { await page.click(selector); } catch { await retry(page, selector, left - 1); } }
        test('runs', async ({ page }) => { await retry(page, '#it', 3); });
    """,
    "the application's own unit tests": """
        class A { save = this.page.locator('#it'); }
        test('runs', async ({ page }) => { await new A(page).save.click(); });
        --- src/form.test.js
        it('other', () => { expect(render().save).toBe(1); });
    """,
    "a custom command's argument": """
        it('runs', () => { cy.byId('#it').click(); cy.byId('#b').should('exist'); cy.press('#b'); });
        --- cypress/e2e/b.cy.js
        it('other', () => { cy.byId('#c'); });
        --- cypress/support/commands.js
        Cypress.Commands.add('byId', (id, ...rest) => { cy.get(`main ${id}`, ...rest); });
    """,
    "a custom command with nothing chained to it": """
        it('runs', () => {
          cy.byId('#it'); // asserted
        });
        --- cypress/support/commands.js
        Cypress.Commands.addQuery('byId', function (id) { const get = cy.now('get', id); return (subject) => get(subject); });
    """,
    "a custom command's body": """
        it('runs', () => { cy.logIn(); });
        --- cypress/e2e/b.cy.js
        it('other', () => { cy.visit('/'); });
        --- cypress/support/commands.js
        function logIn() { cy.session('a', () => { cy.get('#it').click(); }); }
        Cypress.Commands.add('logIn', logIn);
    """,
    "a child command": """
        it('runs', () => { cy.get('#it').press().isFine(); });
        --- cypress/support/commands.js
        Cypress.Commands.add('press', { prevSubject: true }, (subject) => cy.wrap(subject).click());
        Cypress.Commands.addAll({ prevSubject: 'element' }, {
          isFine(subject) {
            expect(subject).to.have.class('fine'); // asserted
          },
        });
    """,
    "a hook in the support file": """
        it('runs', () => { cy.visit('/'); });
        --- cypress/e2e/b.cy.js
        it('runs too', () => { cy.visit('/'); });
        --- cypress/support/e2e.js
        import './consent';
        --- cypress/support/consent.js
        beforeEach(() => { cy.get('#it').click(); });
    """,
    "a page object of element functions": """
        import home from '../pages/home';
        it('runs', () => { home.send(); });
        --- cypress/e2e/b.cy.js
        import home from '../pages/home';
        it('runs too', () => {
          home.elements.save().should('be.visible'); // asserted
        });
        --- cypress/e2e/c.cy.js
        import home from '../pages/home';
        it('other', () => { home.elements.undo().should('be.visible'); });
        --- cypress/pages/home.js
        class Home {
          elements = { save: () => cy.get('#it'), undo: () => cy.get('#b') };
          send() { this.elements.save().click(); return this; }
        }
        module.exports = new Home();
    """,
    "a fixture of selectors on this": """
        describe('a', () => {
          beforeEach(() => { cy.fixture('selectors.json').as('s'); });
          it('runs', function () {
            cy.get(this.s.save).should('exist'); // asserted
            cy.get(this.s.undo).should('exist');
          });
        });
        --- cypress/e2e/b.cy.js
        let s;
        before(() => cy.fixture('selectors').then((loaded) => { s = loaded; }));
        it('runs too', () => {
          cy.get(s.save).should('not.exist'); // absent
        });
        --- cypress/fixtures/selectors.json
        { "save": "#it", "undo": "#b" }
    """,
    "an alias of the same name in another test": """
        it('runs', () => { cy.get('#it').as('a'); cy.get('@a').click(); });
        it('other', () => { cy.get('#b').as('a'); cy.get('@a').should('exist'); });
    """,
    "an alias from a hook": """
        beforeEach(() => { cy.get('#it').as('a'); });
        it('runs', () => {
          cy.get('@a').should('exist'); // asserted
        });
    """,
}


@pytest.mark.parametrize("name", SUITE_CASES)
def test_exactly_the_usages_of_a_definition_are_found(name):
    assert_expected_usages(SUITE_CASES[name])


def test_tests_that_a_helper_declares_select_the_specs_that_call_it():
    suite = InlineSuite("""
        import { common } from './common';
        common();
        --- e2e/b.spec.ts
        import { test } from '@playwright/test';
        test('other', async () => {});
        --- e2e/common.ts
        import { test } from '@playwright/test';
        export function common() { test('shared', async ({ page }) => { await page.click('#it'); }); }
    """)
    assert find_edit_usages(suite).selection.specs == {"e2e/a.spec.ts"}


@pytest.mark.parametrize(
    "app", sorted(path.parent for path in FIXTURES.glob("upgrades/*/expected.json")), ids=lambda app: app.name
)
def test_upgrade_fixtures_have_assertions_exactly_where_labeled_hold(app):
    files = DirectoryFiles(app / "suite")
    codebase = create_codebase(files, Dialect())
    for title, case in json.loads((app / "expected.json").read_text()).items():
        for locator in case.get("locators", ()):
            content = files.read_file(locator["file"])
            start = content.index(
                locator["old"].encode(), ParsedFile("a.ts", content).get_line_span(locator["line"])[0]
            )
            usages = codebase.find_usages([TextEdit(locator["file"], start, locator["old"], "", locator["line"])])
            [test] = [test for test in codebase.list_tests(case["spec"]) if test.titles[-1] == title]
            assert bool(usages.assertions) == (case["kind"] == "hold"), title
            assert TestId(case["spec"], test.titles, line=test.location.line) in usages.selection


# Each (statement, result) pair forwards the value of the expression `{}`, using names that end in `{n}`.
FLOW_STEPS = [
    ("const v{n} = {};", "v{n}"),
    ("let v{n}; v{n} = {};", "v{n}"),
    ("const v{n} = {{ a: {{ b: {} }}, c: other }};", "v{n}.a.b"),
    ("const {{ k{n}: v{n} }} = {{ ...{{ k{n}: {} }}, c: other }};", "v{n}"),
    ("const v{n} = [other, {}];", "v{n}[1]"),
    ("const v{n} = () => {};", "v{n}()"),
    ("function v{n}(a, b) {{ return b; }} const w{n} = v{n}(other, {});", "w{n}"),
    ("class C{n} {{ f{n} = {}; }}", "new C{n}().f{n}"),
    ("class C{n} {{ get f{n}() {{ return {}; }} }} class D{n} extends C{n} {{}}", "new D{n}().f{n}"),
    (
        "class C{n} {{ constructor(readonly f{n}) {{}} m() {{ return this.f{n}; }} }} const v{n} = new C{n}({});",
        "v{n}.m()",
    ),
    ("const v{n} = Object.freeze({{ m() {{ return {}; }} }});", "(v{n}.m() as any)!"),
    ("const v{n} = async ({{ a }}) => a; const w{n} = await v{n}({{ a: {} }});", "w{n}"),
]
FLOW_PATHS = st.lists(st.sampled_from(FLOW_STEPS), max_size=3)


def apply_flow_steps(value, flow_path, lines):
    for statement, result in flow_path:
        lines.append(statement.format(value, n=len(lines)))
        value = result.format(n=len(lines) - 1)
    return value


@hypothesis_settings(max_examples=150)
@given(FLOW_PATHS, FLOW_PATHS, st.booleans())
def test_assertion_detection_is_exact_along_any_flow_path(text_path, locator_path, is_asserted):
    lines = ["const other = page.locator('#b');"]
    element = apply_flow_steps(f"page.locator({apply_flow_steps(repr('#it'), text_path, lines)})", locator_path, lines)
    lines.append(f"await expect({element}).toBeVisible(); // asserted" if is_asserted else f"await {element}.click();")
    assert_expected_usages(wrap_in_test("\n".join([*lines, "await expect(other).toBeVisible();"])))


@pytest.mark.parametrize(
    ("body", "step", "usage"),
    [
        ("await page.locator('#a').click();", "click", UsageKind.ACTION),
        ("await expect(page.locator('#a')).toHaveText('x');", "toHaveText", UsageKind.ASSERTION),
        ("await expect(page.locator('#a')).not.toBeVisible();", "toBeVisible", UsageKind.ABSENCE),
        ("await page.locator('#a').waitFor();", "waitFor", UsageKind.WAIT),
        ("await page.waitForSelector('#a'); await page.click('#a');", "waitForSelector", UsageKind.ACTION),
        ("console.log(await page.locator('#a').innerText());", "innerText", UsageKind.READ),
        ("expect(await page.locator('#a').innerText()).toBe('x');", "innerText", UsageKind.ASSERTION),
        ("expect(await page.locator('#a').count()).toBe(0);", "count", UsageKind.ABSENCE),
        ("if (await page.locator('#a').isVisible()) await page.click('#b');", "isVisible", UsageKind.OPTIONAL),
        ("if (await page.isVisible('#a')) await page.click('#b');", "click", UsageKind.ACTION),
        ("try { await page.click('#a'); } catch {}", "click", UsageKind.OPTIONAL),
        ("try { await page.click('#a'); } catch (error) { log(); throw error; }", "click", UsageKind.ACTION),
        ("try { await page.click('#a'); } finally { log(); }", "click", UsageKind.ACTION),
        ("cy.get('#a').click();", "get", UsageKind.ACTION),
        ("cy.get('#a').click();", "click", UsageKind.ACTION),
        ("cy.get('#a');", "get", UsageKind.ASSERTION),
        ("cy.get('#a').invoke('text').then((t) => expect(t).to.eq('x'));", "get", UsageKind.ASSERTION),
        ("cy.get('#a').should('not.exist');", "get", UsageKind.ABSENCE),
    ],
)
def test_usage_kind_of_step(body, step, usage):
    suite = InlineSuite(wrap_in_test(body))
    assert (
        suite.codebase.get_usage_kind([SourceLocation(next(iter(suite.files)), 2, body.index(f".{step}(") + 4)])
        is usage
    )


def test_stack_determines_which_helper_call_is_classified():
    suite = InlineSuite("""
        async function textOf(page, selector) {
          return await page.locator(selector).innerText();
        }
        test('a', async ({ page }) => {
          console.log(await textOf(page, '#a'));
          expect(await textOf(page, '#b')).toBe('x');
        });
    """)
    read = SourceLocation("e2e/a.spec.ts", 2, 39)
    assert suite.codebase.get_usage_kind([read, SourceLocation("e2e/a.spec.ts", 5, 21)]) is UsageKind.READ
    assert suite.codebase.get_usage_kind([read, SourceLocation("e2e/a.spec.ts", 6, 16)]) is UsageKind.ASSERTION
    assert suite.codebase.get_usage_kind([read]) is UsageKind.ASSERTION
