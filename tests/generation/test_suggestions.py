"""One minimal page for each ranking preference. The target element has the attribute `it`."""

from functools import partial

import pytest

from locator_healer.generation.page_data import DataEvidence
from locator_healer.generation.suggestions import suggest_locators
from locator_healer.locators.model import Dialect

CYPRESS = Dialect("cypress", "data-cy")
CYPRESS_TESTING_LIBRARY = Dialect("cypress", testing_library=True)
SUGGEST_WITH_STABLE_RECORDS = partial(suggest_locators, evidence=DataEvidence(are_records_stable=True))
ORDERS = """<table>
<tr class=order><td>Order 16</td><td><button class=remove>Remove</button></td></tr>
<tr class=order><td>Order 17</td><td><button class=remove it>Remove</button></td></tr></table>"""
STATUS = "<div><span>Status</span><b it>running</b></div><div><span>Users</span><b>3</b></div>"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<button id=a data-testid=save it>Save</button>", "getByTestId('save')"),
        ("<button data-cy=save it>Save</button>", """locator('[data-cy="save"]')"""),
        ("<button data-testid=b-8f3a9c21 it>Save</button>", "getByRole('button', { name: 'Save' })"),
        ("<button it>Save</button><button>Save all</button>", "getByRole('button', { name: 'Save', exact: true })"),
        ("<label>Email * <input id=a placeholder=you it></label>", "getByLabel('Email')"),
        ("<input id=a placeholder=Search it>", "getByPlaceholder('Search')"),
        ("<span id=a style=cursor:pointer it>More</span>", "getByText('More')"),
        ("<i id=close class=icon it></i>", "locator('#close')"),
        ("<input id=:r3: name=city it><input>", """locator('input[name="city"]')"""),
        ("<i id=mui-12 class='css-1abc2d mt-4 active close' it></i>", "locator('.close')"),
        ("<a href=/ it>Inbox (3)</a>", "getByRole('link', { name: 'Inbox' })"),
        ("<a href=/ it>Inbox (3)</a><a href=/>My inbox</a>", r"getByRole('link', { name: /^Inbox\b/ })"),
        (
            "<button aria-label='Sort Newest' aria-haspopup=menu it>Newest</button>",
            "getByRole('button', { name: 'Sort' })",
        ),
        ("<button aria-hidden=true it>Save</button>", "getByText('Save')"),
        (
            "<button>Save</button><div role=dialog><div class=foot><button it>Save</button></div></div>",
            "getByRole('dialog').getByRole('button', { name: 'Save' })",
        ),
        (
            "<form aria-label=Billing><input aria-label=City it></form><form><input aria-label=City></form>",
            "getByRole('form', { name: 'Billing' }).getByLabel('City')",
        ),
        (
            "<div><div>City</div><div><input it></div><div>Street</div><div><input></div></div>",
            """locator('//text()[normalize-space()="City"]/following::input[1]')""",
        ),
        (STATUS, """locator(':text-is("Status") + *')"""),
        ("<p it><b>Status</b><i>running</i></p><p></p>", "getByText('Status', { exact: true }).locator('..')"),
        ("<label>Host (such as example.com) <input it></label>", "getByLabel('Host')"),
        ("<label>Run time (say 20s) <input it></label>", "getByLabel('Run time')"),
        (f"<input id=find aria-label='{'Type here to filter the list of ' * 2}' it>", "locator('#find')"),
        (
            "<button><svg data-testid=EditIcon></svg></button><button it><svg data-testid=BinIcon></svg></button>",
            """locator('button:has([data-testid="BinIcon"])')""",
        ),
        (
            "<button><i class='fa fa-pen'></i></button><button it><i class='fa fa-trash'></i></button>",
            "locator('button:has(.fa-trash)')",
        ),
        (
            "<p><template shadowrootmode=open><button it>Pay</button></template></p>",
            "getByRole('button', { name: 'Pay' })",
        ),
    ],
)
def test_best_playwright_locator(get_suggestions, html, expected):
    assert get_suggestions(html).best_locator == expected


@pytest.mark.parametrize(
    ("html", "dialect", "expected"),
    [
        ("<button data-cy=save it>Save</button>", CYPRESS, """get('[data-cy="save"]')"""),
        ("<button id=a it>Save</button>", CYPRESS, "contains('button', 'Save')"),
        ("<button it>Save</button><button>Save all</button>", CYPRESS, "contains('button', /^Save$/)"),
        ("<label>Name <input it></label><input>", CYPRESS, "contains('label', 'Name').find('input')"),
        (
            "<button aria-label='Sort Newest' aria-haspopup=menu it>Newest</button>",
            CYPRESS,
            """get('button[aria-label^="Sort"]')""",
        ),
        ("<button aria-label='Cart (3)' it></button>", CYPRESS, """get('button[aria-label^="Cart"]')"""),
        (
            "<nav id=side><a href=/ >Home</a><a href=/ it>Books</a></nav><nav><a href=/ >Books</a></nav>",
            CYPRESS,
            "get('#side').contains('a', 'Books')",
        ),
        (STATUS, CYPRESS, "contains('span', 'Status').next()"),
        ("<button it>Save</button>", CYPRESS_TESTING_LIBRARY, "findByRole('button', { name: 'Save' })"),
        ("<a href=/ it>Inbox (3)</a>", CYPRESS_TESTING_LIBRARY, "findByRole('link', { name: /Inbox/ })"),
        ("<label>Name <input it></label>", CYPRESS_TESTING_LIBRARY, "findByLabelText('Name')"),
    ],
)
def test_best_cypress_locator(get_suggestions, html, dialect, expected):
    assert get_suggestions(html, dialect=dialect).best_locator == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (ORDERS, "getByRole('row').filter({ hasText: 'Order 17' }).getByRole('button', { name: 'Remove' })"),
        (
            "<div class=card><h3>Free</h3><a href=/ >Buy</a></div>"
            "<div class=card><h3>Pro</h3><a href=/ it>Buy</a></div>",
            "locator('.card').filter({ hasText: 'Pro' }).getByRole('link', { name: 'Buy' })",
        ),
        (
            "<ul><li><input type=checkbox>Tea</li><li><input type=checkbox it>Milk</li></ul>",
            "getByRole('listitem').filter({ hasText: 'Milk' }).getByRole('checkbox')",
        ),
        (
            "<ul><li>Tea <button>Buy</button></li><li>Milk <button data-testid=buy-482 it>Buy</button></li></ul>",
            "getByRole('listitem').filter({ hasText: 'Milk' }).getByRole('button', { name: 'Buy' })",
        ),
    ],
)
def test_row_is_selected_by_text_only_if_records_are_stable(get_suggestions, html, expected):
    assert get_suggestions(html, suggest=SUGGEST_WITH_STABLE_RECORDS).best_locator == expected
    assert get_suggestions(html).format_locators() == []


def test_cypress_selects_a_stable_row_with_contains(get_suggestions):
    locator = get_suggestions(ORDERS, dialect=CYPRESS, suggest=SUGGEST_WITH_STABLE_RECORDS).best_locator
    assert locator == "contains('.order', 'Order 17').contains('button', 'Remove')"


def test_element_identified_only_by_position_gets_no_locator(get_suggestions):
    assert get_suggestions("<div><button></button><button it></button></div>").format_locators() == []


def test_generic_tag_or_role_is_not_suggested(get_suggestions):
    assert get_suggestions("<button it></button>", "button.save").format_locators() == []


def test_exact_name_ranks_after_the_substring(get_suggestions):
    assert (
        get_suggestions("<button it>Save</button>").format_locators()[1]
        == "getByRole('button', { name: 'Save', exact: true })"
    )


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (ORDERS, '.order:has-text("Order 17") button:has-text("Remove")'),
        ("<label>Name <input name=who it></label>", 'input[name="who"]'),
    ],
)
def test_suggestions_include_a_plain_selector(get_suggestions, html, expected):
    assert expected in get_suggestions(html, "#gone", suggest=SUGGEST_WITH_STABLE_RECORDS).plain_selectors


def test_suggestions_include_a_content_independent_locator(get_suggestions):
    result = get_suggestions("<dl><dt>Total</dt><dd it><a href=/>Paid</a></dd><dt>Tax</dt><dd>None</dd></dl>", "#total")
    assert (
        result.format_locators(lambda suggestion: not suggestion.depends_on_content)[0]
        == """locator(':text-is("Total") + *')"""
    )
    assert all(
        "Paid" in locator for locator in result.format_locators(lambda suggestion: suggestion.depends_on_content)
    )


@pytest.mark.parametrize("dialect", [Dialect(), CYPRESS, CYPRESS_TESTING_LIBRARY])
@pytest.mark.parametrize("volatile_text", ["5 minutes ago", "12:30", "$12.00", "(3)", "Jan 5", "2024-01-05"])
def test_no_suggestion_contains_a_date_an_amount_or_a_count(get_suggestions, volatile_text, dialect):
    html = f"""<ul><li><b>{volatile_text}</b><b>Tea</b>
      <button title='Pay {volatile_text}' it>Pay {volatile_text}</button></li>
      <li><b>Milk</b><button title=Pay>Pay</button></li></ul>"""
    locators = get_suggestions(html, "#gone", dialect, suggest=SUGGEST_WITH_STABLE_RECORDS).format_locators()
    assert locators
    assert [locator for locator in locators if any(map(str.isdigit, locator))] == []


def test_cypress_locator_enters_the_shadow_root(get_suggestions):
    html = "<pay-form><template shadowrootmode=open><button id=pay it></button></template></pay-form>"
    assert "get('pay-form').shadow().find('#pay')" in get_suggestions(html, "#gone", CYPRESS).format_locators()


def test_iframe_locator_is_a_selector_for_frame_locator(get_suggestions):
    locators = get_suggestions("<iframe title=Editor data-testid=editor it></iframe>", "#gone").format_locators()
    assert locators[0] == """locator('[data-testid="editor"]')"""
    assert [locator for locator in locators if "getBy" in locator] == []


def test_frame_prefix_is_preserved(get_suggestions):
    result = get_suggestions(
        "<iframe srcdoc='<button it>Pay</button>'></iframe>", "iframe >> internal:control=enter-frame >> #a"
    )
    assert result.best_locator == "frameLocator('iframe').getByRole('button', { name: 'Pay' })"


def test_every_valid_prefix_is_offered_with_a_new_suffix(get_suggestions):
    locators = get_suggestions(
        "<main id=app><form id=login><button it>Go</button></form></main>", "#app >> #login >> #old"
    ).format_locators()
    assert locators[0] == "locator('#app').locator('#login').getByRole('button', { name: 'Go' })"
    assert "locator('#app').getByRole('button', { name: 'Go' })" in locators


@pytest.mark.parametrize(
    "old_locator",
    [
        'internal:role=row >> internal:has-text="Order 17"i >> .delete',
        'li.gone:has-text("Order 17") .delete',
        'internal:role=row[name="Order 17"i] >> #delete',
        'tr >> internal:has="internal:text=\\"Order 17\\"s" >> .delete',
        "text=Order 17 >> .. >> .delete",
        '//td[text()="Order 17"]/following-sibling::td/a',
    ],
)
def test_row_reference_is_preserved_for_a_single_row(get_suggestions, old_locator):
    locators = get_suggestions(
        "<table><tr><td>Order 17</td><td><button data-testid=remove it>Remove</button></td></tr></table>", old_locator
    ).format_locators()
    assert locators
    assert [locator for locator in locators if "Order 17" not in locator] == []


@pytest.mark.parametrize(
    ("html", "old_locator", "key"),
    [
        ("<div data-order-id=abc><button it>Remove</button></div>", "[data-order-id=abc] .delete", "abc"),
        ("<div id=order-17><button it>Remove</button></div>", "#order-17 .delete", "order-17"),
        ("<ul><li data-testid=order it><b>Ann</b> paid</li></ul>", '.row >> internal:has-text="Ann"i', "Ann"),
        ("<button it>Remove order 17</button>", 'internal:role=link[name="order 17"i]', "17"),
    ],
)
def test_row_reference_may_be_a_key_or_the_target(get_suggestions, html, old_locator, key):
    locators = get_suggestions(html, old_locator).format_locators()
    assert locators
    assert [locator for locator in locators if key not in locator] == []
