import pytest

from locator_healer.core.locations import SourceLocation
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.locators.printer import format_locator
from locator_healer.source.javascript import syntax
from tests.source.suites import InlineSuite, parse_locator_code

SPEC = "e2e/a.spec.ts"
SHOP_SUITE = """
    import { Cart } from './cart';
    const SEL = { couponCode: '#coupon' };
    test.describe('the cart', () => {
      test('takes a coupon', async ({ page }) => {
        await page.fill(SEL.couponCode, 'hunter2');
        await new Cart(page).line('Kenya').getByRole('button').click();
        await page.getByLabel('Note').fill('hunter3');
        await expect(page.getByRole('status')).toHaveText('Coupon taken');
        await expect(page.locator(SEL.couponCode)).toBeHidden();
        [1].filter((n) => n).find((n) => n); await page.keyboard.type('a', { delay: 1 });
      });
      test.skip(`is ${state}`, async () => {});
    });
    --- e2e/cart.ts
    export class Cart {
      constructor(readonly page) { this.orderButton = page.getByText('Order'); }
      line(coffee) { return this.page.locator(`#line-${coffee}`); }
    }
"""


def test_each_complete_locator_is_listed_once():
    suite = InlineSuite(SHOP_SUITE)
    occurrences = [*suite.codebase.list_occurrences(SPEC), *suite.codebase.list_occurrences("e2e/cart.ts")]
    assert [
        (
            occurrence.location.line,
            format_locator(occurrence.locator, suite.dialect),
            occurrence.is_exact,
            occurrence.usage_kind,
        )
        for occurrence in occurrences
    ] == [
        (5, "locator('#coupon')", True, UsageKind.ACTION),
        (6, "locator('#line-Kenya').getByRole('button')", True, UsageKind.ACTION),
        (7, "getByLabel('Note')", True, UsageKind.ACTION),
        (8, "getByRole('status')", True, UsageKind.ASSERTION),
        (9, "locator('#coupon')", True, UsageKind.ABSENCE),
        (2, "getByText('Order')", True, UsageKind.READ),
        (3, "locator('#line-value')", False, UsageKind.ACTION),
    ]


def test_find_occurrences_returns_exact_matches_only():
    suite = InlineSuite("""
        const gone = (page, id) => expect(page.locator(`#${id}`)).toHaveCount(0);
        test('a', async ({ page }) => {
          await page.click("#save");
          await gone(page, 'save');
          await gone(page, 'save-all'); await page.click('#save b'); await page.fill('#name', '#save'); // '#save'
        });
    """)
    occurrences = suite.codebase.find_occurrences(parse_locator_code("locator('#save')", suite.dialect))
    assert [
        ([location.line for location in occurrence.links[-1].stack], occurrence.usage_kind)
        for occurrence in occurrences
    ] == [
        ([1, 4], UsageKind.ABSENCE),
        ([3], UsageKind.ACTION),
    ]


def test_find_links_returns_calls_that_built_locator():
    suite = InlineSuite(SHOP_SUITE)
    locator = parse_locator_code("locator('#line-Kenya').getByRole('button')", suite.dialect)
    links = suite.codebase.find_links([SourceLocation(SPEC, 6, 60)], locator)
    assert [(link.method, [str(location) for location in link.stack]) for link in links] == [
        ("locator", ["e2e/cart.ts:3", f"{SPEC}:6"]),
        ("getByRole", [f"{SPEC}:6"]),
    ]
    assert suite.codebase.find_links([SourceLocation(SPEC, 9)], parse_locator_code("locator('#coupon')", suite.dialect))
    assert suite.codebase.find_links([SourceLocation(SPEC, 7)], locator) is None


@pytest.mark.parametrize(
    ("code", "names"),
    [("locator('#coupon')", ("couponCode",)), ("getByText('Order')", ("orderButton",)), ("getByLabel('Note')", ())],
)
def test_name_hints_contain_definition_names(code, names):
    suite = InlineSuite(SHOP_SUITE)
    links = suite.codebase.find_occurrences(parse_locator_code(code, suite.dialect))[0].links
    assert suite.codebase.get_name_hints(links, links[-1].stack).definition_names == names


def test_name_hints_exclude_typed_input():
    texts = InlineSuite(SHOP_SUITE).codebase.get_name_hints((), [SourceLocation(SPEC, 5)]).test_texts
    assert texts == ("takes a coupon", "button", "Note", "status", "Coupon taken")


def test_list_tests_returns_lines_and_titles():
    tests = InlineSuite(SHOP_SUITE).codebase.list_tests(SPEC)
    assert [(test.location.line, test.titles) for test in tests] == [
        (4, ("the cart", "takes a coupon")),
        (12, ("the cart", "is ${state}")),
    ]


def test_files_outside_the_suite_are_never_parsed(monkeypatch):
    suite = InlineSuite(
        SHOP_SUITE + "    --- src/cart.ts\n    export const orderButton = 'Order'; cart.orderButton.show();"
    )
    old = parse_locator_code("getByText('Order')", suite.dialect)
    new = parse_locator_code("getByText('Buy')", suite.dialect)
    parsed_paths = []
    parse = syntax.ParsedFile.__init__
    monkeypatch.setattr(
        syntax.ParsedFile, "__init__", lambda self, path, code: parsed_paths.append(path) or parse(self, path, code)
    )
    suite.codebase.find_usages(
        suite.codebase.rewrite_locator(suite.codebase.find_occurrences(old)[0].links, new).text_edits
    )
    assert "e2e/cart.ts" in parsed_paths
    assert "src/cart.ts" not in parsed_paths
