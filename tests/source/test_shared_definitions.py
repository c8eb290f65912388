"""An edit that one call needs must not change what the other calls of a shared definition mean."""

import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from locator_healer.core.locations import SourceLocation, TestId, TextEdit
from locator_healer.locators.model import ChainLink
from locator_healer.repair.old_locators import LocatorTemplate
from locator_healer.reporting.code_change import expand_text_edit
from locator_healer.source.protocol import LocatorRewrite, UneditableLocator
from tests.source.suites import SPEC, InlineSuite, parse_locator_code

GENERATED_TEST = TestId(".generated/a.spec.js", ("generated",), line=3)


def rewrite_call(code, old, new):
    """Rewrites the first line of `code`, whose variables have values only at run time."""
    suite = InlineSuite(code)
    framework = suite.dialect.framework
    link = ChainLink(
        old.partition("(")[0], parse_locator_code(old, suite.dialect).steps, (SourceLocation(SPEC[framework], 1),)
    )
    return suite.codebase.rewrite_locator([link], parse_locator_code(new, suite.dialect))


@pytest.mark.parametrize(
    ("code", "old", "new"),
    [
        ("page.getByRole('link', { name })", "getByRole('link', { name: 'A' })", "getByRole('link', { name: 'A *' })"),
        ("page.getByLabel(name)", "getByLabel('Title')", "getByLabel('Main Title')"),
        ("page.getByLabel(name, { exact: true })", "getByLabel('Title', { exact: true })", "getByLabel('Title')"),
        ("page.getByLabel(name)", "getByLabel('Title')", "getByPlaceholder('Title (required)')"),
        ("page.getByLabel(`${name}`)", "getByLabel('Title')", "getByLabel('Title (required)')"),
        ("page.getByLabel(name)", "getByLabel('Short title')", "getByLabel('Short')"),
        ("page.getByText(`Delete ${name}`)", "getByText('Delete Ann')", "getByText('Delete Ann (admin)')"),
        ("page.getByText(`Delete ${name}`)", "getByText('Delete Ann')", "getByText('Delete Dr Ann')"),
        ("page.getByText(`Delete ${name}`)", "getByText('Delete Ann')", "getByText('Remove Dr Ann')"),
        ("page.getByText(name)", "getByText('Ann')", "getByText('Ann').filter({ hasText: 'admin' })"),
        ("page.locator('#' + id)", "locator('#save')", "locator('#save-draft')"),
        ("page.locator(`[title='${name}']`)", "locator(\"[title='Bold']\")", "locator(\"[title='Bold text']\")"),
        ("page.locator(selector)", "locator('#save')", "locator('form #save')"),
        ("page.getByText('Go', options)", "getByText('Go')", "getByLabel('Go')"),
        ("cy.contains(label)", "contains('Save')", "contains('button', 'Save draft')"),
        # The value is equal by coincidence.
        ("cy.get(`[style*='top: ${H * 0}px']`)", "get(\"[style*='top: 0px']\")", "get('.row:contains(\"Task 0\")')"),
        ("cy.get(`[style*='top: ${H * 0}px']`)", "get(\"[style*='top: 0px']\")", "get('[data-row=\"0\"]')"),
        ("cy.get(`li:nth-child(${index})`)", "get('li:nth-child(2)')", "get('li:eq(2)')"),
        ("page.locator(`#row-${id}`)", "locator('#row-7')", "getByText('7')"),
        ("page.locator(`[type=${type}]`)", "locator('[type=button]')", "getByRole('button')"),
    ],
)
def test_value_of_one_call_is_not_generalized(code, old, new):
    rewrite = rewrite_call(code, old, new)
    assert isinstance(rewrite, UneditableLocator), rewrite
    assert "one call's value" in rewrite.message


@pytest.mark.parametrize(
    ("old_code", "old", "new", "new_code"),
    [
        ("locator(`#row-${id}`)", "locator('#row-7')", "locator('#item-7')", "locator(`#item-${id}`)"),
        ("locator(`#row-${id}`)", "locator('#row-7')", "locator('#grid-row-7')", "locator(`#grid-row-${id}`)"),
        ("locator(`#row-${id}`)", "locator('#row-7')", "getByTestId('row-7')", "getByTestId(`row-${id}`)"),
        ("locator(`#row-${id} a`)", "locator('#row-7 a')", "locator('#row-7 p a')", "locator(`#row-${id} p a`)"),
        ("getByText(`Delete ${id}`)", "getByText('Delete A')", "getByText('Remove A')", "getByText(`Remove ${id}`)"),
        ("getByText(name)", "getByText('Go')", "getByRole('link', { name: 'Go' })", "getByRole('link', { name })"),
        (
            "locator(`[style*='top: ${H * 2}px;']`)",
            "locator(\"[style*='top: 50px;']\")",
            "locator(\"[style*='translateY(50px);']\")",
            "locator(`[style*='translateY(${H * 2}px);']`)",
        ),
    ],
)
def test_constant_part_of_template_is_edited(old_code, old, new, new_code):
    (text_edit,) = rewrite_call(f"page.{old_code}", old, new).text_edits
    assert expand_text_edit(text_edit) == (old_code, new_code)


def test_constant_with_equal_value_is_not_reused():
    code = "const TOP = '0'; page.locator(`[style*='top: ${TOP}px']`).click();"
    rewrite = rewrite_call(code, "locator(\"[style*='top: 0px']\")", "getByText('Task 0')")
    assert expand_text_edit(rewrite.text_edits[0])[1] == "getByText('Task 0')"


HELPER = "\n--- e2e/pages/form.ts\nexport const save = (page) => page.locator('#it').click();"
STATIC_IMPORTER = "import { save } from './pages/form'; test('a', ({ page }) => save(page));"
STEP_FILE = "\n--- steps.ts\nimport { save } from './e2e/pages/form'; When('x', save);"
STEP_CLASS = "\n--- steps.ts\nclass Steps { @When('x') save() { this.page.locator('#it').click(); } }"
OTHER_SPEC = "\n--- e2e/b.spec.ts\nimport { test } from '@playwright/test';\ntest('b', async ({ page }) => { %s });"


@pytest.mark.parametrize(
    ("code", "is_selected"),
    [
        (STATIC_IMPORTER + HELPER + OTHER_SPEC % "", False),
        (STATIC_IMPORTER + HELPER + OTHER_SPEC % "(await import(`./pages/${name}.js`)).save(page);", True),
        (STATIC_IMPORTER + HELPER + OTHER_SPEC % "require(path.join(__dirname, name)).save(page);", True),
        (STATIC_IMPORTER + HELPER + OTHER_SPEC % "require(`./data/${name}.json`);", False),
        ("test('a', () => {});" + HELPER + OTHER_SPEC % "", True),
        (STATIC_IMPORTER + HELPER + OTHER_SPEC % "" + STEP_FILE, True),
        (OTHER_SPEC % "" + STEP_CLASS, True),
    ],
)  # fmt: skip
def test_specs_that_may_use_definition_are_selected(code, is_selected):
    suite = InlineSuite(code)
    path, content = next((path, content) for path, content in suite.files.items() if b"#it" in content)
    selection = suite.codebase.find_usages([TextEdit(path, content.index(b"#it"), "#it", "#new", 0)]).selection
    assert (TestId("e2e/b.spec.ts", ("b",), line=2) in selection) is is_selected
    assert GENERATED_TEST in selection


def test_cucumber_step_selects_feature_files():
    suite = InlineSuite("""
        --- cypress/e2e/steps.js
        import { When } from '@badeball/cypress-cucumber-preprocessor';
        When('I save', () => { cy.get('#it').click(); });
        --- cypress/e2e/a.feature
        Feature: A
        --- cypress/e2e/b.feature
        Feature: B
    """)
    selection = suite.codebase.find_usages(suite.rewrite_locator("get('#it')", "get('#new')").text_edits).selection
    assert selection.specs == {"cypress/e2e/a.feature", "cypress/e2e/b.feature"}


@pytest.mark.parametrize(
    ("loader", "is_other_spec_selected"),
    [
        ("cy.fixture('ids').then(({ save }) => cy.get(save).click());", False),
        ("cy.fixture('ids').then(checkWithLibrary);", False),
        ("cy.fixture('ids');", False),
        ("cy.readFile('cypress/fixtures/ids.json').then(({ save }) => cy.get(save).click());", True),
    ],
)
def test_fixture_file_selects_whole_suite_only_if_no_loader_is_known(loader, is_other_spec_selected):
    suite = InlineSuite(f"""
        it('a', () => {{ {loader} }});
        --- cypress/e2e/b.cy.js
        it('b', () => {{ cy.visit('/'); }});
        --- cypress/fixtures/ids.json
        {{ "save": "#it" }}
    """)
    path = "cypress/fixtures/ids.json"
    selection = suite.codebase.find_usages(
        [TextEdit(path, suite.files[path].index(b"#it"), "#it", "#new", 1)]
    ).selection
    assert TestId(SPEC["cypress"], ("a",), line=1) in selection
    assert (TestId("cypress/e2e/b.cy.js", ("b",), line=1) in selection) is is_other_spec_selected
    assert GENERATED_TEST in selection


def test_unexpected_observed_spec_selects_whole_suite():
    suite = InlineSuite("test('a', ({ page }) => page.locator('#it').click());")
    text_edits = suite.rewrite_locator("locator('#it')", "locator('#new')").text_edits
    assert GENERATED_TEST not in suite.codebase.find_usages(text_edits, [SPEC["playwright"]]).selection
    assert GENERATED_TEST in suite.codebase.find_usages(text_edits, ["e2e/other.spec.ts"]).selection


# Each locator call has `%s` for the template, in which `%s` is the parameter.
LOCATOR_CALLS = ("getByText(%s)", "getByRole('link', { name: %s })", "getByTestId(%s)")
DEFINITIONS = {
    "helper": ("const open = (page, value) => page.%s.click();", "open(page, %s)"),
    "method": ("class Form { open(page, value) { return page.%s.click(); } }", "new Form().open(page, %s)"),
    "nested": (
        "const find = (page, value) => page.%s; const open = (page, name) => find(page, `${name}`).click();",
        "open(page, %s)",
    ),
    "table": (
        "const open = (page, { value }) => page.%s.click();",
        "[{ value: %s }].forEach((row) => open(page, row))",
    ),
    "step": ("defineStep('open', (page, value) => page.%s.click());", "runStep('open', page, %s)"),
}
VALUE_CHANGES = ("%s (new)", "new %s", "%s-2", "%s *", "other")
NODE_ORACLE = """
const evaluate = (source) => {
  const calls = [], steps = {};
  const record = (method) => (...values) => ({ click: () => calls.push([method, ...values]) });
  const page = new Proxy({}, { get: (_, method) => record(method) });
  new Function('test', 'defineStep', 'runStep', source.replace(/^import .*?;/, ''))(
    (title, body) => body({ page }), (name, step) => (steps[name] = step), (name, ...values) => steps[name](...values));
  return calls.map(([method, ...values]) => `${method}(${values.map((value) => JSON.stringify(value))})`);
};
console.log(JSON.stringify(JSON.parse(require('fs').readFileSync(0, 'utf8')).map((pair) => pair.map(evaluate))));
"""


def test_edit_changes_no_unverified_call():
    """Node evaluates each suite before and after the edit, so the oracle does not depend on the analyzer."""
    cases = []

    @settings(max_examples=300)
    @given(
        st.sampled_from(sorted(DEFINITIONS)),
        st.sampled_from([*LOCATOR_CALLS, 'locator(`[title="${%s}"]`)']),
        st.sampled_from(["%s", "row-%s", "row %s", "%s row"]),
        st.lists(st.sampled_from(["Ann", "save", "Short title", "7", "12"]), min_size=2, max_size=4, unique=True),
        st.sampled_from(VALUE_CHANGES) | st.none(),
    )
    def collect_case(kind, call, template, values, value_change):
        if value_change is None and template == "%s":
            return
        definition, invocation = DEFINITIONS[kind]
        expression = "value" if template == "%s" else f"`{template % '${value}'}`"
        tests = [f"test('{value}', ({{ page }}) => {invocation % repr(value)});" for value in values]
        suite = InlineSuite("\n".join([definition % (call % expression), *tests]))
        new_text = template % (value_change.replace("%s", values[0])) if value_change else None
        old, new = (
            parse_locator_code(call % repr(text), suite.dialect)
            for text in (template % values[0], new_text or template.replace("row", "item") % values[0])
        )
        spec = SPEC["playwright"]
        stack = tuple(SourceLocation(spec, line) for line in ((1, 1, 2) if kind == "nested" else (1, 2)))
        rewrite = suite.codebase.rewrite_locator([ChainLink(call.partition("(")[0], old.steps, stack)], new)
        if isinstance(rewrite, LocatorRewrite):
            cases.append((suite, rewrite, old, new, value_change))
        else:
            assert value_change, f"a renamed constant must be editable: {rewrite}"
            assert kind in ("step", "table") or template != "%s" or "${" in call, rewrite

    collect_case()
    spec = SPEC["playwright"]
    sources = [
        [suite.files[spec].decode(), suite.apply_rewrite(rewrite)[spec].decode()] for suite, rewrite, *_ in cases
    ]
    output = subprocess.run(
        ["node", "-e", NODE_ORACLE], input=json.dumps(sources), capture_output=True, text=True, check=True
    ).stdout
    changed_call_count = 0
    for (suite, rewrite, old, new, value_change), evaluated in zip(cases, json.loads(output), strict=True):
        old_locators, new_locators = (
            [parse_locator_code(code, suite.dialect) for code in calls] for calls in evaluated
        )
        assert (old_locators[0], new_locators[0]) == (old, new)
        if value_change:
            assert new_locators[1:] == old_locators[1:], rewrite
        selection = suite.codebase.find_usages(rewrite.text_edits).selection
        template = LocatorTemplate(old, new, rewrite.argument_values, rewrite.text_changes)
        for line, (before, after) in enumerate(zip(old_locators, new_locators, strict=True), 2):
            if before != after:
                changed_call_count += line > 2
                assert TestId(spec, ("any",), line=line) in selection, rewrite
                assert template.get_old_locator(after) == before, rewrite
    assert changed_call_count > 50
    assert sum(bool(value_change) for *_, value_change in cases) > 50
