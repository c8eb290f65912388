"""More stable locators for an element that the old locator still matches. The target has the attribute `it`."""

import pytest

from locator_healer.generation.stable_alternatives import preserves_assertion_coverage, suggest_stable_locators
from locator_healer.locators.model import Dialect
from locator_healer.locators.selectors import parse_selector

BOOKS = """<table><tbody>
<tr><td><a class=title href=/dune>Dune</a></td><td><button class=remove>Remove</button></td></tr>
<tr><td><a class=title href=/emma>Emma</a></td><td><button class=remove>Remove</button></td></tr></tbody></table>"""


def mark_target(html, class_name):
    """Return `html` with the attribute `it` on the last element that has `class_name`."""
    before, _, after = html.rpartition(f"class={class_name}")
    return f"{before}it class={class_name}{after}"


@pytest.mark.parametrize(
    ("html", "old_locator", "expected"),
    [
        ("<button class=css-1x2y3z it>Save</button>", ".css-1x2y3z", "getByRole('button', { name: 'Save' })"),
        ("<b class=sum data-testid=total it>12</b>", ".sum", "getByTestId('total')"),
        ("<p><input><label>City <input it></label></p>", "input >> nth=1", "getByLabel('City')"),
        (
            "<nav><ul><li><a href=/a>Map</a></li><li><a href=/b it>Logs</a></li></ul></nav>",
            "//nav/ul/li[2]/a",
            "getByRole('link', { name: 'Logs' })",
        ),
        (
            "<button>Save</button><div role=dialog class=css-1x2y3z><button it>Save</button></div>",
            ".css-1x2y3z >> text=Save",
            "getByRole('dialog').getByRole('button', { name: 'Save' })",
        ),
        (
            mark_target(BOOKS, "remove"),
            'tr:has-text("Emma") > td > .remove',
            "getByRole('row').filter({ hasText: 'Emma' }).getByRole('button', { name: 'Remove' })",
        ),
    ],
)
def test_fragile_locator_gets_a_stable_alternative(get_suggestions, html, old_locator, expected):
    assert get_suggestions(html, old_locator, suggest=suggest_stable_locators).best_locator == expected


def test_cypress_alternative_uses_supported_queries(get_suggestions):
    html, old_locator = "<button class=css-1x2y3z it>Save</button>", [("get", ".css-1x2y3z")]
    assert (
        get_suggestions(html, old_locator, Dialect("cypress"), suggest=suggest_stable_locators).best_locator
        == "contains('button', 'Save')"
    )


@pytest.mark.parametrize(
    ("html", "old_locator"),
    [
        pytest.param(mark_target(BOOKS, "title"), "tr:last-child .title", id="last row"),
        pytest.param(mark_target(BOOKS, "remove"), ".remove >> nth=1", id="control in a row selected by index"),
        pytest.param("<div><a class=hit href=/d it>Dune</a></div>", ".hit >> nth=0", id="first result"),
        pytest.param("<ul><li><a class=hit href=/d it>Dune</a></li></ul>", ".hit", id="the only row's data"),
        pytest.param(
            "<ul><li>Dune <button class=x aria-label='Remove Dune' it></button></li></ul>", ".x", id="data in a name"
        ),
        pytest.param("<b class=owner it>Ann</b>", ".owner", id="a value"),
        pytest.param("<button class=buy data-testid=buy-482 it></button>", ".buy", id="a key"),
        pytest.param("<button class='tab active' it>Map</button>", ".tab.active", id="a state"),
        pytest.param("<button class=go it>Go</button>", ".go:enabled", id="implicit wait"),
        pytest.param("<button class=go it>Go</button>", ".go >> visible=true", id="visibility"),
        pytest.param("<button class=go it>Go</button>", ".go, .start", id="alternatives"),
        pytest.param("<button data-testid=go it>Go</button>", "role=button[name='Go']", id="too little gain"),
    ],
)
def test_no_alternative_changes_the_semantics(get_suggestions, html, old_locator):
    assert get_suggestions(html, old_locator, suggest=suggest_stable_locators).format_locators() == []


def test_kept_steps_are_preserved(get_suggestions):
    html, old_locator = "<form class=css-1x2y3z><button class=go it>Go</button></form>", ".css-1x2y3z >> .go"
    locators = get_suggestions(
        html, old_locator, suggest=lambda *arguments: suggest_stable_locators(*arguments, kept_step_count=1)
    ).format_locators()
    assert locators[0] == "locator('.css-1x2y3z').getByRole('button', { name: 'Go' })"
    assert [locator for locator in locators if not locator.startswith("locator('.css-1x2y3z')")] == []


@pytest.mark.parametrize(
    ("old_locator", "new_locator", "expected"),
    [
        (".note", "data-testid=note", True),
        (".note >> text=Paid", "data-testid=note >> text=Paid", True),
        (".note >> text=Paid", "data-testid=note", False),
        (".note >> text='Paid'", "text=Paid", False),
        (".tab >> nth=0", "role=tab[name='Map']", False),
    ],
)
def test_assertion_coverage_includes_text_and_position(old_locator, new_locator, expected):
    assert preserves_assertion_coverage(parse_selector(old_locator), parse_selector(new_locator)) is expected
