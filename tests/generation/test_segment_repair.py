"""Repairs in the old locator's style. The target element has the attribute `it`."""
# ruff: noqa: E501

import pytest

from locator_healer.generation.suggestions import suggest_list_locators
from locator_healer.locators.model import Dialect, Pattern

CYPRESS = Dialect("cypress", "data-cy")


@pytest.mark.parametrize(
    ("html", "old_locator", "expected"),
    [
        ("<form id=f><button id=signin it>Go</button></form>", "#f  >  button#login", "#f  >  button#signin"),
        ("<a class='btn btn-save-draft' it>x</a>", "a.btn.btn-save", "a.btn.btn-save-draft"),
        ("<b data-testid=cart-total it>1</b>", "[data-testid='total']", "[data-testid='cart-total']"),
        ("<input name=runTime it>", "input[name=run_time]", "input[name=runTime]"),
        ("<p class=bar><button aria-label=Bold it></button></p>", '.bar [title="Bold"]', '.bar [aria-label="Bold"]'),
        ("<b data-testid=total it>1</b>", "[data-test=total]", "[data-testid=total]"),
        ("<a href=/ it>On loan</a>", "a[title='On loan']", "a:has-text('On loan')"),
        ("<input name=host it>", "#host", '[name="host"]'),
        ("<button class=stop it>x</button>", "a.stop", "button.stop"),
        ("<div id=site it>x</div>", "h1#site", "#site"),
        ("<button class=save it>x</button>", "button.primary.save", "button.save"),
        ("<main><i class=save it></i></main>", "main #gone .save", "main .save"),
        ("<ul><div><li class=a it></li></div></ul>", "ul > li.a", "ul li.a"),
        ("<form id=signin-form><i class=a it></i></form><i class=a></i>", "#login-form .a", "#signin-form .a"),
        ("<a href=/account/sign-out/ it>x</a>", 'a[href$="/logout/"]', 'a[href$="/sign-out/"]'),
        ("<li data-testid=item-42 it></li>", '[data-testid^="row-"]', '[data-testid^="item-"]'),
        ("<button it>Log out</button>", "button:has-text('Sign out')", "button:has-text('Log out')"),
        ("<i aria-label='Font size 12pt' it></i>", '[aria-label="Font sizes"]', '[aria-label^="Font size"]'),
        ("<p id=a><i></i><i></i><b it></b></p>", "#a > b:nth-child(2)", "#a > b"),
        ("<a href=/ it>Log out</a>", "text=Sign out", "text=Log out"),
        ("<a href=/ it>Log out</a>", "text='Sign out'", "text='Log out'"),
        ("<a id=leave it>x</a>", "id=logout", "id=leave"),
        ("<a id=leave it>x</a>", "css=#logout", "css=#leave"),
        ("<button it>Log out</button>", "role=link[name='Sign out']", "role=button[name='Log out']"),
        ("<ul class=m><button title=Go it></button></ul>", "xpath=//ul[@class='m']/a[@title='Go']", "xpath=//ul[@class='m']/button[@title='Go']"),
        ("<p><button class=css-1x2y3z it>Stop</button></p><button>Go</button>", ".stop", 'button:has-text("Stop")'),
        ("<p><button it>Logs</button><button>Map</button></p>", "//nav/ul/li/a", '//button[normalize-space()="Logs"]'),
        ("<a id=b it>x</a>", '//a[@rel="x" and @id="a" and @type="y"]', '//a[@id="b"]'),
        ("<a it>It's \"on\"</a>", "//a[text()='Its on']", """//a[text()=concat("It's ", '"', "on", '"', "")]"""),
    ],
)  # fmt: skip
def test_selector_repair_changes_only_unsatisfied_constraints(get_suggestions, html, old_locator, expected):
    result = get_suggestions(html, old_locator)
    result.suggestions = [suggestion for suggestion in result.suggestions if suggestion.is_same_style]
    assert result.plain_selectors[0] == expected


@pytest.mark.parametrize(
    ("html", "old_locator", "expected"),
    [
        ("<i role=tab it>Logs</i>", ("getByRole", "link", {"name": "Logs", "exact": True}), "getByRole('tab', { name: 'Logs', exact: true })"),
        ("<button it>Start</button>", ("getByRole", "button", {"name": "Start run"}), "getByRole('button', { name: 'Start' })"),
        ("<button it>Start</button>", ("getByRole", "button", {"name": "Go", "exact": True}), "getByRole('button', { name: 'Start', exact: true })"),
        ("<button it>Pay (VAT)</button>", ("getByRole", "button", {"name": Pattern("buy", "i")}), r"getByRole('button', { name: /Pay \(VAT\)/i })"),
        ("<h2 it>Cart</h2>", ("getByRole", "heading", {"name": "Cart", "level": 1}), "getByRole('heading', { name: 'Cart', level: 2 })"),
        ("<i aria-label='Ink Black' it></i>", ("getByLabel", "Ink", {"exact": True}), "getByLabel('Ink')"),
        ("<button aria-label=Bold it></button>", ("getByTitle", "Bold"), "getByLabel('Bold')"),
        ("<label>Find <input it></label>", ("getByPlaceholder", "Find"), "getByLabel('Find')"),
        ("<i data-testid=new it></i>", ("getByTestId", "old"), "getByTestId('new')"),
        ("<button it>Save</button><button>Save all</button>", ("getByText", "Save"), "getByText('Save', { exact: true })"),
        ("<nav><a href=/ >Books</a></nav><p class=crumbs><a href=/ it>Books</a></p>", ("getByRole", "link", {"name": "Books"}), "locator('.crumbs').getByRole('link', { name: 'Books' })"),
        ("<i class=a hidden></i><i class=a it>x</i>", ("locator", ".a"), "locator('.a').locator('visible=true')"),
    ],
)  # fmt: skip
def test_call_repair_changes_only_unsatisfied_constraints(get_suggestions, html, old_locator, expected):
    assert get_suggestions(html, [old_locator]).same_style_locators[0] == expected


@pytest.mark.parametrize(
    ("html", "old_locator", "expected"),
    [
        ("<i data-cy=new it></i>", [("get", "[data-cy=old]")], "get('[data-cy=new]')"),
        ("<a id=b it>x</a>", [("xpath", '//a[@id="a"]')], """xpath('//a[@id="b"]')"""),
        ("<button it>Log out</button>", [("contains", "a", "Sign out")], "contains('button', 'Log out')"),
        ("<i class=tab></i><i class=tab it></i>", [("get", ".tabs:eq(1)")], "get('.tab:eq(1)')"),
        ("<a it>Log out</a>", [("get", 'a:contains("Sign out")')], """get('a:contains("Log out")')"""),
        (
            "<li><b>Ann</b><i class=remove-row it></i></li><li><b>Bob</b><i class=remove-row></i></li>",
            [("contains", "Ann"), ("closest", "li"), ("find", ".remove")],
            "contains('Ann').closest('li').find('.remove-row')",
        ),
    ],
)
def test_cypress_repair_changes_only_unsatisfied_constraints(get_suggestions, html, old_locator, expected):
    assert get_suggestions(html, old_locator, CYPRESS).same_style_locators[0] == expected


def test_repair_of_a_renamed_prefix_ranks_first(get_suggestions):
    result = get_suggestions("<form id=signin-form><button class=go it>Go</button></form>", "#login-form >> .go")
    assert result.best_locator == "locator('#signin-form').locator('.go')"


def test_unique_single_step_ranks_above_a_new_scope(get_suggestions):
    html = "<p class=row>Find <input aria-label=Find it></p><p class=row><button aria-label='Find next'></button></p>"
    assert get_suggestions(html, [("getByPlaceholder", "Find")]).best_locator == "getByLabel('Find', { exact: true })"


def test_missing_prefix_is_removed_or_replaced(get_suggestions):
    result = get_suggestions(
        "<div role=dialog><label>Name <input it></label></div>", '.popup >> internal:label="Name"i'
    )
    assert result.same_style_locators[:2] == ["getByLabel('Name')", "getByRole('dialog').getByLabel('Name')"]


def test_repair_does_not_select_another_row(get_suggestions):
    rows = "<table><tr><td>Order 17</td></tr><tr><td>Order 18</td><td><i class=x it></i></td></tr></table>"
    assert [
        locator
        for locator in get_suggestions(rows, 'tr:has-text("Order 17") .x').same_style_locators
        if "Order" in locator
    ] == []


def test_list_repair_matches_all_items(get_suggestions):
    items = "<ul id=todos><li class=todo-row it>Tea</li><li class=todo-row>Milk</li></ul><li>Other</li>"
    assert get_suggestions(items, "#todos li.todo-item", suggest=suggest_list_locators).format_locators() == [
        "locator('#todos li.todo-row')"
    ]
    assert get_suggestions(items, 'li:has-text("Coffee")', suggest=suggest_list_locators).format_locators() == []


@pytest.mark.parametrize(
    ("html", "old_locator", "expected_description", "expected_rename"),
    [
        ("<button id=b it>x</button>", "#a", "The button's id changed from `a` to `b`.", ("a", "b")),
        ("<input id=:r1: aria-label=A it>", "#user", "The field's id `user` was replaced by a generated one.", None),
        ("<button class=css-1x2y3z it>Stop</button>", ".stop", "The button no longer has the class `stop`.", None),
        ("<button class=ui-button-root it>Stop</button>", ".stop-button", "The button no longer has the class `stop-button`.", None),
        ("<button aria-label=B it></button>", "[title=B]", "The button now has `B` as its aria-label instead of its title.", ("title", "aria-label")),
        ("<button it>Go</button>", "role=link[name='Go']", "The element's role changed from `link` to `button`.", ("link", "button")),
        ("<form id=form-b><a href=/ it>x</a></form>", "#form-a a", "The surrounding form's id changed from `form-a` to `form-b`.", ("form-a", "form-b")),
        ("<a href=/ id=a it>x</a>", "#menu #a", "The link is no longer under an element with the id `menu`.", None),
        ("<a href=/ it>Go</a><a href=/>Gone</a>", "text=Go", "The locator now matches other elements besides the link.", None),
    ],
)  # fmt: skip
def test_page_change_description(get_suggestions, html, old_locator, expected_description, expected_rename):
    assert {
        (suggestion.change_description, suggestion.rename)
        for suggestion in get_suggestions(html, old_locator).suggestions
    } == {(expected_description, expected_rename)}
