"""`«old→new»` marks the only bytes that may change."""

# ruff: noqa: E501  (a case is easiest to read on one line)

import json
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locator_healer.core.locations import SourceLocation
from locator_healer.locators.model import ChainLink, Css, Dialect, GetBy, Locator, Text
from locator_healer.source.files import MemoryFiles
from locator_healer.source.protocol import UneditableLocator
from locator_healer.source.registry import apply_text_edits, create_codebase, is_locator_edit
from tests.source.suites import InlineSuite

_CHANGE = re.compile("«(.*?)→(.*?)»", re.DOTALL)
LOCATOR_A, LOCATOR_B = "locator('#a')", "locator('#b')"
GET_A, GET_B = "get('#a')", "get('#b')"
SAVE_BUTTON = "getByRole('button', { name: 'Save' })"
GET_DATA_CY_A = "get('[data-cy=a]')"
COMMAND_FILE = "\n--- cypress/commands.js\nCypress.Commands.add('byId', (id, more) => cy.get(`[data-cy=${id}]`, more));"

EDIT_CASES = [
    # In the call itself.
    (LOCATOR_A, LOCATOR_B, "await page.locator(\"#«a→b»\" /* why */).click(); page.locator('#ab'); // '#a'"),
    (LOCATOR_A, LOCATOR_B, "await page.locator(`#«a→b»`).click();"),
    (LOCATOR_A, SAVE_BUTTON, "await page.«locator(\"#a\"→getByRole(\"button\", { name: \"Save\" }»).click();"),
    (LOCATOR_A, "getByTestId('b')", "await page\n  .«locator→getByTestId»(\n    '«#a→b»',\n  )\n  .click();"),
    (LOCATOR_A, "getByTestId('b')", "await page.click('«#a→[data-testid=\"b\"]»', { force: true });"),
    (LOCATOR_A, "getByLabel('Name')", "await page.«fill('#a', →getByLabel('Name').fill(»'x', { force: true });"),
    (LOCATOR_A, SAVE_BUTTON, f"await page.«click(\n  '#a',\n→{SAVE_BUTTON}.click(»);"),
    (LOCATOR_A, LOCATOR_B, "await page.$eval('#«a→b»', (e) => e.value);"),
    (LOCATOR_A, LOCATOR_B, "await page.dragAndDrop('#c', '#«a→b»');"),
    (LOCATOR_A, LOCATOR_B, "await page?.locator(<string>'#«a→b»')!.click();"),
    ("locator('text=Save')", "locator('text=Store')", "await page.click('text=«Save→Store»');"),
    ("locator('form >> #a')", "locator('form >> #b')", "await page.click('form >> #«a→b»');"),
    (SAVE_BUTTON, "getByRole('link', { name: 'Save' })", "page.getByRole('«button→link»', {name:'Save'});"),
    (SAVE_BUTTON, "getByRole('button', { name: 'Save', exact: true })", "page.getByRole('button', { name: 'Save'«→, exact: true» });"),
    (SAVE_BUTTON, "getByRole('button')", "page.getByRole('button'«, { name: 'Save' }→»);"),
    ("getByText(/^save/i)", "getByText(/^store/i)", "page.getByText(/^«save→store»/i);"),
    ("getByText('a')", "getByText(\"it's\")", "page.getByText(«'a'→\"it's\"»);"),
    ("getByText('café a')", "getByText('café 😀')", "/* 😀 */ page.getByText('caf\\u00e9 «a→😀»');"),
    # In a chain.
    (f"{LOCATOR_A}.getByText('x').first()", f"{LOCATOR_B}.getByText('x').first()", "page.locator('#«a→b»').getByText('x').first();"),
    (f"{LOCATOR_A}.getByText('x')", "getByTestId('x')", "page.«locator('#a').getByText→getByTestId»('x').click();"),
    (f"{LOCATOR_A}.getByText('x')", "getByText('x')", "page«.locator('#a')→».getByText('x').click();"),
    (SAVE_BUTTON, f"{LOCATOR_A}.{SAVE_BUTTON}", f"page.«→locator('#a').»{SAVE_BUTTON}.click();"),
    (LOCATOR_A, f"{LOCATOR_A}.filter({{ hasText: 'x' }})", "page.locator('#a')«→.filter({ hasText: 'x' })».click();"),
    (f"locator('tr').filter({{ has: page.{LOCATOR_A} }})", f"locator('tr').filter({{ has: page.{LOCATOR_B} }})", "page.locator('tr', { has: page.locator('#«a→b»') });"),
    ("frameLocator('#a').getByText('x')", "frameLocator('#b').getByText('x')", "page.frameLocator('#«a→b»').getByText('x');"),
    (f"{LOCATOR_A}.getByText('x')", f"{LOCATOR_B}.getByText('x')", "const form = page.locator('#«a→b»');\nawait form.getByText('x').click();"),
    (f"{LOCATOR_A}.getByText('x')", f"{LOCATOR_A}.getByTestId('y')", "const form = page.locator('#a');\nform.«getByText('x'→getByTestId('y'»);"),
    (f"{LOCATOR_A}.getByText('x')", "getByTestId('x')", "({ page }) => { const form = page.locator('#a');\n«form.getByText→page.getByTestId»('x').click(); }"),
    (f"{LOCATOR_A}.getByText('x')", "getByText('x')", "class P { form = this.page.locator('#a'); save = «this.form→this.page».getByText('x'); }"),
    # In a definition.
    (LOCATOR_A, LOCATOR_B, "const S = '#«a→b»'; { const S = '#a'; } page.locator(S);"),
    (LOCATOR_A, "getByTestId('b')", "const S = '«#a→[data-testid=\"b\"]»'; page.locator(S);"),
    (LOCATOR_A, LOCATOR_B, "const S = { form: { save: '#«a→b»' }, save: '#a' } as const; const { form } = S; page.locator(form['save']);"),
    (LOCATOR_A, LOCATOR_B, "enum S { Save = '#«a→b»' } page.locator(S.Save);"),
    (LOCATOR_A, LOCATOR_B, "class P { static S = '#«a→b»'; private s = P.S; go() { return this.page.locator(this.s); } }"),
    (LOCATOR_A, LOCATOR_B, "const press = (page, s = '#«a→b»') => page.click(s); press(page);"),
    (LOCATOR_A, LOCATOR_B, "for (const s of ['#c', '#«a→b»']) await page.click(s);"),
    (LOCATOR_A, LOCATOR_B, "class Button { constructor(page, s) { this.it = page.locator(s); } }\nnew Button(page, '#«a→b»');\nnew Button(page, '#c');"),
    (LOCATOR_A, LOCATOR_B, "class Button { constructor(readonly s) {} go() { return page.click(this.s); } }\nnew Button('#«a→b»').go();\nnew Button('#c').go();"),
    (LOCATOR_A, LOCATOR_B, "import { S } from './s.js'; page.locator(S);\n--- e2e/s.ts\nexport { T as S } from './t';\n--- e2e/t/index.mts\nexport const T = '#«a→b»';"),
    (LOCATOR_A, LOCATOR_B, "import s from './s.json'; page.locator(s.save);\n--- e2e/s.json\n{\"save\": \"#«a→b»\"}"),
    (LOCATOR_A, "locator('[name=\"b\"]')", "import s from './s.json'; page.locator(s.save);\n--- e2e/s.json\n{\"save\": \"«#a→[name=\\\"b\\\"]»\"}"),
    (LOCATOR_A, LOCATOR_B, "const { S } = require('./s'); page.locator(S);\n--- e2e/s.cjs\nconst S = '#«a→b»';\nmodule.exports = { S };"),
    (LOCATOR_A, LOCATOR_B, "import { S } from '~/s'; page.locator(S);\n--- tsconfig.json\n{\"extends\": \"./base.json\"}\n--- base.json\n{\"compilerOptions\": {\"baseUrl\": \"lib\", \"paths\": {\"~/*\": [\"e2e/*\"]},},}\n--- lib/e2e/s.tsx\nexport const S = '#«a→b»', view = <p>{1}</p>;"),
    (LOCATOR_A, LOCATOR_B, "import { S } from '@shop/ids'; page.locator(S);\n--- packages/ids/package.json\n{\"name\": \"@shop/ids\", \"main\": \"main.js\"}\n--- packages/ids/main.ts\nexport const S = '#«a→b»';"),
    ("getByText(/a/)", "getByText(/b/)", "const S = /«a→b»/; page.getByText(S);"),
    (SAVE_BUTTON, "getByRole('button', { name: 'Store' })", "const o = { name: '«Save→Store»' }; page.getByRole('button', o);"),
    # Templates and helpers: the smallest token changes, and the variables stay.
    ("locator('#row-7 .edit')", "locator('#line-7 .edit')", "const id = 7; page.locator(`#«row→line»-${id} .edit`);"),
    ("locator('form #a')", "locator('form #b')", "const F = 'form'; page.locator(F + ' ' + '#«a→b»');"),
    ("locator('form #a')", "locator('main #a')", "const F = '«form→main»'; page.locator(`${F} #a`);"),
    ("locator('[title=\"Bold\"]')", "locator('[title=\"Strong\"]')", "const tool = (t) => page.locator(`[title=\"${t}\"]`);\ntool('«Bold→Strong»');\ntool('Italic');"),
    ("locator('[title=\"Bold\"]')", "locator('[aria-label=\"Bold\"]')", "const tool = (t) => page.locator(`[«title→aria-label»=\"${t}\"]`);\ntool('Bold');"),
    ("locator('[title=\"Bold\"]')", "getByLabel('Bold')", "const tool = (t) => page.«locator(`[title=\"${t}\"]`→getByLabel(t»);\ntool('Bold');"),
    (SAVE_BUTTON, "getByRole('tab', { name: 'Save' })", "const open = (name) => page.getByRole('«button→tab»', { name });\nopen('Save');"),
    (SAVE_BUTTON, "getByRole('button', { name: 'Store' })", "const open = ({ name }) => page.getByRole('button', { name });\nopen({ name: '«Save→Store»' });"),
    ("locator('[data-qa=a]')", "locator('[data-qa=b]')", "const qa = (id) => `[data-qa=${id}]`;\nconst S = { save: qa('«a→b»') }; page.click(S.save);"),
    ("locator('#row-7 a')", "locator('#line-7 a')", "const ROW = '#«row→line»-{id} a';\nconst row = (id) => page.locator(ROW.replace('{id}', id));\nrow('7');"),
    # Cypress.
    (GET_A, GET_B, "cy.get('#«a→b»', { timeout: 9 }).click();"),
    (GET_A, "contains('button', 'Go')", "cy.«get('#a'→contains('button', 'Go'», { timeout: 9 }).click();"),
    (f"{GET_A}.find('li').eq(1)", f"{GET_A}.find('tr').eq(1)", "cy.get('#a')\n  .find('«li→tr»')\n  .eq(1);"),
    (GET_A, "get('form').find('#a')", "cy.«get→get('form').find»('#a');"),
    ("contains('Save')", "contains('Store')", "cy.contains('«Save→Store»').click();"),
    (GET_A, GET_B, "cy.get('form').within(() => { cy.get('#«a→b»').click(); });"),
    (f"{GET_A}.find('li')", f"{GET_B}.find('li')", "cy.get('#«a→b»').as('list');\ncy.get('@list').find('li').click();"),
    (GET_DATA_CY_A, "get('[data-cy=b]')", "cy.byId('«a→b»').click();\ncy.byId('c');" + COMMAND_FILE),
    (GET_DATA_CY_A, "get('[data-qa=a]')", "cy.byId('a').click();" + COMMAND_FILE.replace("-cy", "-«cy→qa»")),
    (GET_DATA_CY_A, "contains('Go')", "cy.«byId('a'→contains('Go'», { timeout: 9 }).click();" + COMMAND_FILE),
    (GET_DATA_CY_A, "get('[data-cy=a] > b')", "cy.«byId('a'→get('[data-cy=a] > b'»).click();" + COMMAND_FILE),
    (GET_A, GET_B, "cy.fixture('s').then(({ save }) => cy.get(save).click());\n--- cypress/fixtures/s.json\n{\"save\": \"#«a→b»\"}"),
    ("findByRole('button', { name: 'Save' })", "findByRole('button', { name: 'Store' })", "cy.findByRole('button', { name: '«Save→Store»', timeout: 9 });"),
]  # fmt: skip


def build_before_and_after_suites(marked, **options):
    return (InlineSuite(_CHANGE.sub(rf"\{side}", marked), **options) for side in (1, 2))


@pytest.mark.parametrize(("old", "new", "marked"), EDIT_CASES)
def test_only_the_marked_bytes_change(old, new, marked):
    before, after = build_before_and_after_suites(marked, testing_library="findBy" in old)
    assert before.apply_rewrite(before.rewrite_locator(old, new)) == after.files


@pytest.mark.parametrize(("old", "new", "marked"), EDIT_CASES)
def test_file_with_bom_and_crlf_gets_same_edit(old, new, marked):
    before, after = build_before_and_after_suites(marked, testing_library="findBy" in old)
    for suite in (before, after):
        suite.files.update({path: b"\xef\xbb\xbf" + code.replace(b"\n", b"\r\n") for path, code in suite.files.items()})
    assert before.apply_rewrite(before.rewrite_locator(old, new)) == after.files


@pytest.mark.parametrize("marked", [marked for *_, marked in EDIT_CASES])
def test_each_edit_passes_locator_only_check(marked):
    before, after = build_before_and_after_suites(marked)
    changed = [path for path in before.files if before.files[path] != after.files[path]]
    assert all(is_locator_edit(path, before.files[path], after.files[path]) for path in changed)


@pytest.mark.parametrize("suffix", ["ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts"])
def test_every_script_suffix_is_editable(suffix):
    before, after = build_before_and_after_suites(f"--- a.spec.{suffix}\npage.locator('#«a→b»').click();")
    assert before.apply_rewrite(before.rewrite_locator(LOCATOR_A, LOCATOR_B)) == after.files


@pytest.mark.parametrize(
    ("old", "new", "code", "expected_message"),
    [
        (SAVE_BUTTON, "getByTestId('save')", "const open = (name) => page.getByRole('button', { name });\nopen('Save');", "one call's value"),
        ("locator('#row-a')", "getByTestId('first')", "const row = (id) => page.locator(`#row-${id}`);\nrow('a');", "one call's value"),
        ("getByText('Ann')", "getByText('Anne')", "const n = 'Ann'; await page.getByLabel('x').fill(n); await page.getByText(n).click();", "no locator"),
        ("getByText('Ann')", "getByText('Anne')", "const n = 'Ann'; page.getByText(n).click(); await expect(h).toHaveText(n);", "no locator"),
        ("contains('Ann')", "contains('Anne')", "const n = 'Ann'; cy.contains(n).click(); cy.get('h1').should('have.text', n);", "no locator"),
        ("getByTestId('a')", "getByTestId('b')", "import { ID } from '../src/form'; page.getByTestId(ID);\n--- src/form.tsx\nexport const ID = 'a';\nexport const Form = () => <form data-testid={ID} />;", "no locator"),
        (LOCATOR_A, "getByLabel('Name')", "await page.$eval('#a', read);", "takes a selector"),
        (f"{LOCATOR_A}.getByText('x')", "getByTestId('x')", "const form = (page) => page.locator('#a');\n(other) => { const f = form(other); f.getByText('x').click(); }", "several expressions"),
        (f"{LOCATOR_A}.getByText('x')", "getByTestId('x')", "({ page }) => { const row = (s) => page.locator(s);\nconst r = row('#a'); r.getByText('x'); }", "several expressions"),
        ("getByText('Save')", "getByText('Store')", "import en from '../src/locales/en.json'; page.getByText(en.save);\n--- src/locales/en.json\n{\"save\": \"Save\"}", "application uses"),
        (LOCATOR_A, LOCATOR_B, "import { S } from '../src/ids'; page.locator(S);\n--- src/ids.ts\nexport const S = '#a';\n--- src/form.ts\nimport * as ids from './ids'; register(ids);", "application uses"),
        (GET_DATA_CY_A, "contains('Go')", "cy.byId('a');" + COMMAND_FILE.replace("=> cy", "=> { cy.wait(9); cy").replace("more));", "more); });"), "one call's value"),
        (LOCATOR_A, LOCATOR_A, "page.locator('#a');", "already"),
    ],
)  # fmt: skip
def test_unsafe_edit_is_rejected(old, new, code, expected_message):
    rewrite = InlineSuite(code).rewrite_locator(old, new)
    assert isinstance(rewrite, UneditableLocator), rewrite
    assert expected_message in rewrite.message


def rewrite_recorded_selector(code, selector, new, *, line=1, column=0, method="locator", path="a.ts"):
    link = ChainLink(method, (Css(selector),), (SourceLocation(path, line, column),))
    content = code if isinstance(code, bytes) else code.encode()
    rewrite = create_codebase(MemoryFiles({path: content}), Dialect()).rewrite_locator([link], Locator((Css(new),)))
    return rewrite if isinstance(rewrite, UneditableLocator) else apply_text_edits(content, rewrite.text_edits, path)


def test_runtime_value_stays_a_variable():
    assert (
        rewrite_recorded_selector("page.locator(`#row-${await id()} a`)", "#row-81 a", "#line-81 a")
        == b"page.locator(`#line-${await id()} a`)"
    )
    assert isinstance(
        rewrite_recorded_selector("page.locator(`#row-${await id()} a`)", "#row-81 a", "#row-82 a"), UneditableLocator
    )
    assert isinstance(rewrite_recorded_selector("page.locator(await selector())", "#a", "#b"), UneditableLocator)


def test_utf_16_column_distinguishes_equal_calls_on_one_line():
    code = "/* 😀😀 */ f(page.locator('#a'), page.locator('#a'))"
    column = len(code[: code.rindex("locator")].encode("utf-16-le")) // 2 + 1
    assert (
        rewrite_recorded_selector(code, "#a", "#b", column=column).decode()
        == "/* 😀😀 */ f(page.locator('#a'), page.locator('#b'))"
    )
    assert "Several definitions" in rewrite_recorded_selector(code, "#a", "#b").message


def test_source_that_does_not_produce_locator_is_not_edited():
    assert "does not produce" in rewrite_recorded_selector("page.locator('#c')", "#a", "#b").message
    assert "no call" in rewrite_recorded_selector("\npage.locator('#a')", "#a", "#b").message
    assert (
        "this repository"
        in rewrite_recorded_selector("page.locator('#a')", "#a", "#b", path="node_modules/x/a.js").message
    )


def test_invalid_utf_8_and_unrelated_syntax_errors_are_preserved():
    assert (
        rewrite_recorded_selector(b"// caf\xe9\npage.locator('#a')", "#a", "#b", line=2)
        == b"// caf\xe9\npage.locator('#b')"
    )
    assert (
        rewrite_recorded_selector("page.locator('#a');\nlet = = 1;", "#a", "#b") == b"page.locator('#b');\nlet = = 1;"
    )


def test_deep_nesting_and_cycles_terminate():
    chain = "const s0 = '#a';" + "".join(f"const s{n + 1} = s{n};" for n in range(3000)) + "\npage.locator(s3000)"
    assert isinstance(rewrite_recorded_selector(chain, "#a", "#b", line=2), UneditableLocator)
    assert isinstance(rewrite_recorded_selector("const a = b, b = a; page.locator(a)", "#a", "#b"), UneditableLocator)
    assert rewrite_recorded_selector("[" * 3000 + "page.locator('#a')" + "]" * 3000, "#a", "#b").count(b"#b") == 1


def test_any_text_round_trips_through_node():
    scripts, expected_texts = [], []

    @given(
        st.text(st.sampled_from("'\"`\\${}\n\r\u2028 aé😀0u") | st.characters(), min_size=1),
        st.sampled_from(["'a'", '"a$"', "`a\\0`", "`${'a'}{`", "'\\x61' + \"$\""]),
    )
    def collect_script(text, literal):
        content = f"page.getByTestId({literal});".encode()
        codebase = create_codebase(MemoryFiles({"a.js": content}), Dialect())
        old = codebase.list_occurrences("a.js")[0]
        new = Locator((GetBy("test-id", Text(text, exact=True)),))
        if new != old.locator:
            scripts.append(apply_text_edits(content, codebase.rewrite_locator(old.links, new).text_edits, "a.js"))
            expected_texts.append(text)

    collect_script()
    program = b"const texts = [], page = { getByTestId: (text) => texts.push(text) };\n%s\nconsole.log(JSON.stringify(texts));"
    output = subprocess.run(["node", "-"], input=program % b"\n".join(scripts), capture_output=True, check=True).stdout
    assert len(expected_texts) > 50
    assert json.loads(output) == expected_texts
