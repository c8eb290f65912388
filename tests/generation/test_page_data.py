"""No suggestion adds page data, a counter or a glyph, or loses a row key. The target is marked `it`."""

from functools import partial

import pytest

from locator_healer.core.observation import Element
from locator_healer.generation.page_data import DataEvidence
from locator_healer.generation.suggestions import suggest_locators
from locator_healer.locators.model import Dialect

CYPRESS = Dialect("cypress")
DIALECTS = [Dialect(), CYPRESS, Dialect("cypress", testing_library=True)]
TRANSLATED_ROWS = "".join(
    f'<div class=line style="transform: translateY({index * 25}px);"><b class=cell>{name}</b>'
    f"<b class=cell {{{index}}}>Task {index}</b></div>"
    for index, name in enumerate(("Ada", "Bo", "Cy"))
)


def render_rows(template):
    return "".join(
        template.format(index=index, name=name, key=name.lower(), it="it" if name == "Basil" else "")
        for index, name in enumerate(("Agnes", "Basil", "Cyril"))
    )


def find_containing(locators, *texts):
    return [locator for locator in locators if any(text.lower() in locator.lower() for text in texts)]


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "html",
    [
        "<table>" + render_rows("<tr><td>{name}</td><td><button {it}>Edit</button></td></tr>") + "</table>",
        "<table>" + render_rows("<tr><td>{index}</td><td {it}>{name}</td></tr>") + "</table>",
        "<table>" + render_rows("<tr><td><a href=/{key} {it}>{name}</a></td><td>Active</td></tr>") + "</table>",
        "<ul>" + render_rows("<li {it}>{name}</li>") + "</ul>",
        "<ul>" + render_rows("<li><label><input type=checkbox {it}>{name}</label></li>") + "</ul>",
        "<ul>" + render_rows("<li data-user={key}><b>{name}</b><button {it}>Edit</button></li>") + "</ul>",
        "<ul>" + render_rows("<li>{name} <button aria-label='Edit {name}' {it}></button></li>") + "</ul>",
        "<ul><li><b>Basil</b><button it>Edit</button></li></ul><button>Edit</button>",
        render_rows("<div class=card><h3>{name}</h3><a href=/ {it}>Open</a></div>"),
        render_rows("<div class=card data-user={key}><h3>{name}</h3><button {it}>Open</button></div>"),
        render_rows("<div class=card><h3 {it}>{name}</h3><button>Open</button></div>"),
    ],
)
def test_record_name_is_not_added(get_suggestions, html, dialect):
    assert find_containing(get_suggestions(html, ".removed", dialect).format_locators(), "Basil") == []


def test_record_name_of_the_old_locator_is_kept(get_suggestions):
    html = render_rows("<div class=card><h3>{name}</h3><button {it}>Open</button></div>")
    assert "filter({ hasText: 'Basil' })" in get_suggestions(html, "#open-basil").best_locator


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<ul><li><a href=/a>Profile</a></li><li><a href=/b it>Leave</a></li></ul>", "Leave"),
        ("<div><label>Town <input></label><i></i></div><div><label>Street <input it></label><i></i></div>", "Street"),
        ("<p><button>Cut</button><button>Copy</button></p><p><button>Undo</button><button it>Redo</button>", "Redo"),
        ("<table><tr><th>Name</th><th it>Price</th></tr><tr><td>Tea</td><td>3</td></tr></table>", "Price"),
        ("<button>Heading 1</button><button it>Heading 2</button>", "Heading 2"),
    ],
)
def test_label_in_a_repeated_structure_is_not_data(get_suggestions, html, expected):
    assert f"'{expected}'" in get_suggestions(html, "#removed").best_locator


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("content", "volatile_text"),
    [
        ("Drafts (7)", "7"),
        ("Drafts 7", "7"),
        ("Drafts<span class=pill>7</span>", "7"),
        ("<sup>7</sup><span>Drafts</span>", "7"),
        ("▸ Drafts", "▸"),
        ("Drafts →", "→"),
        ("Drafts »", "»"),
        ("📝 Drafts", "📝"),
        ("\ue001 Drafts", "\ue001"),
        ("<span class=material-symbols-outlined>edit_note</span> Drafts", "edit_note"),
        ("<mat-icon>mail</mat-icon><span>Drafts</span>", "mail"),
        ("<style>.icon::before { content: 'mail' }</style><i class=icon></i> Drafts", "mail"),
    ],
)
def test_counter_or_glyph_is_not_added(get_suggestions, content, volatile_text, dialect):
    locators = get_suggestions(
        f"<button it>{content}</button><button>Sent</button>", "#removed", dialect
    ).format_locators()
    assert "Drafts" in locators[0]
    assert find_containing(locators, volatile_text, ascii(volatile_text)[1:-1]) == []


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("glyph", ["▾", "\uf0d7", "🗑️", "<i class=material-icons>delete</i>"])
def test_control_with_only_a_glyph_gets_no_locator(get_suggestions, glyph, dialect):
    html = f"<button><i class=material-icons>add</i></button><button it>{glyph}</button>"
    assert get_suggestions(html, "#removed", dialect).format_locators() == []


def test_glyph_of_the_old_locator_may_stay(get_suggestions):
    assert (
        get_suggestions("<button it>▾</button>", "a:has-text('▾')").same_style_locators[0]
        == """locator("button:has-text('▾')")"""
    )


@pytest.mark.parametrize(
    ("html", "evidence"),
    [
        ("<button class=chip it>Zoe</button>", DataEvidence(typed_values=("Zoe",))),
        ("<h2 class=owner it>Zoe</h2>", DataEvidence(baseline_element=Element(0, None, "h2", text="Max"))),
    ],
)
def test_typed_or_changed_text_is_not_added(get_suggestions, html, evidence):
    assert find_containing(get_suggestions(html, "#removed").format_locators(), "Zoe")
    locators = get_suggestions(html, "#removed", suggest=partial(suggest_locators, evidence=evidence)).format_locators()
    assert locators
    assert find_containing(locators, "Zoe") == []


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("attributes", "old_locator", "expected"),
    [
        ("class='info row-info-{index}'", ".infoViewBox_1 button", ".row-info-1 button"),
        ("data-line={index}", "#line-1 button", '[data-line="1"] button'),
        ("class=box-{index}", ".box-1 a", ".box-1 button"),
    ],
)
def test_every_suggestion_keeps_the_row_index(get_suggestions, attributes, old_locator, expected, dialect):
    result = get_suggestions(
        render_rows(f"<div {attributes}><h4>{{name}}</h4><button {{it}}>Open</button></div>"), old_locator, dialect
    )
    assert expected in result.plain_selectors
    assert find_containing(result.format_locators(), expected.split()[0]) == result.format_locators()
    assert find_containing(result.format_locators(), "Basil") == []


@pytest.mark.parametrize("row_index", [0, 2])
@pytest.mark.parametrize(
    ("dialect", "calls", "expected"),
    [
        (Dialect(), [("locator", "{} > .cell"), ("nth", 1)], "locator('{} > .cell').nth(1)"),
        (CYPRESS, [("get", "{} > .cell:nth(1)")], "get('{} > .cell:nth(1)')"),
        (CYPRESS, [("get", "{}"), ("find", ".cell"), ("eq", 1)], "get('{}').find('.cell').eq(1)"),
    ],
)
def test_every_suggestion_keeps_the_row_offset(get_suggestions, row_index, dialect, calls, expected):
    html = TRANSLATED_ROWS.format(*("it" if index == row_index else "" for index in range(3)))
    (method, selector), *other_calls = calls
    old_scope, new_scope = f'[style*="top: {row_index * 25}px;"]', f'[style*="translateY({row_index * 25}px)"]'
    locators = get_suggestions(html, [(method, selector.format(old_scope)), *other_calls], dialect).format_locators()
    assert locators[0] == expected.format(new_scope)
    assert find_containing(locators, new_scope) == locators
    assert find_containing(locators, "Task") == []


def test_position_is_not_kept_without_its_scope(get_suggestions):
    html = "<ul id=tools><li class=entry>Nails</li><li class=entry it>Glue</li></ul><ul><li class=entry>Tea</li></ul>"
    locators = get_suggestions(html, ".hardware .entry >> nth=1").format_locators()
    assert locators[0] == "locator('#tools .entry').nth(1)"
    assert find_containing(locators, "#tools") == locators
