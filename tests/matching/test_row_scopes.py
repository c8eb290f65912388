"""A position or row key is applied only inside its own scope. The expected element is marked `it`."""

from dataclasses import replace

import pytest

from locator_healer.locators.calls import LocatorCall
from locator_healer.locators.frameworks import LOCATOR_APIS
from locator_healer.locators.model import Dialect
from tests.support.match_cases.builders import MatchCase

NAMES = ("Ada", "Bo", "Cy", "Di")
CELLS = '<b class="cell" onclick>{name}</b><b class="cell" onclick {it}>Team {name}</b>'
BUTTON = "<h4>{name}</h4><button {it}>Expand</button>"


def render_rows(attributes, content, expected_index=2, names=NAMES):
    """Render one `div` for each of `names`. The templates may use `index`, `offset`, `name` and `it`."""
    template = f"<div {attributes}>{content}</div>"
    return "".join(
        template.format(index=index, offset=index * 25, name=name, it="it" * (index == expected_index))
        for index, name in enumerate(names)
    )


def render_lists(first_class, second_class):
    items = "<li class=entry>{}</li><li class=entry {}>{}</li>"
    first_list, second_list = items.format("Tea", "", "Milk"), items.format("Nails", "it", "Glue")
    return f'<ul class="{first_class}">{first_list}</ul><ul class="{second_class}">{second_list}</ul>'


TRANSLATED = 'style="[[top: {offset}px;|top: 0px; transform: translate3d(0px, {offset}px, 0px);]]"'
UNPOSITIONED = '[[style="top: {offset}px;"|class="line"]]'
RENAMED_CELLS = CELLS.replace('"cell"', '"[[cell|table-cell]]"')

RESPELLED_SCOPES = {
    "offset and nth": MatchCase('[style*="top: 50px;"] > .cell >> nth=1', render_rows(TRANSLATED, CELLS)),
    "offset and last": MatchCase('[style*="top: 50px"] .cell >> nth=-1', render_rows(TRANSLATED, CELLS)),
    "offset and nth-child": MatchCase('[style*="top: 50px"] > .cell:nth-child(2)', render_rows(TRANSLATED, CELLS)),
    "offset and XPath index": MatchCase('//div[contains(@style, "top: 50px")]/b[2]', render_rows(TRANSLATED, CELLS)),
    "offset zero in a pane with that offset": MatchCase(
        '[style*="top: 0px;"] > .cell >> nth=1',
        '<div style="top: 0px;">{}</div>'.format(
            render_rows('style="[[top: {offset}px;|transform: translateY({offset}px);]]"', CELLS, expected_index=0)
        ),
    ),
    "index in a class": MatchCase(
        ".infoViewBox_2 button", render_rows('class="[[infoViewBox_{index}|row-info-{index}]]"', BUTTON)
    ),
    "index moved to an attribute": MatchCase(
        "#line-2 .cell >> nth=1", render_rows('[[id="line-{index}"|data-line="{index}"]]', CELLS)
    ),
    "renamed list": MatchCase(".hardware .entry >> nth=1", render_lists("food", "[[hardware|hardware-list]]")),
    "renamed cells in a row selected by position": MatchCase(
        ".sheet > div:nth-child(3) > .cell >> nth=1", f"<div class=sheet>{render_rows('', RENAMED_CELLS)}</div>"
    ),
    "nth-child counts siblings": MatchCase(
        "#line-2 .cell:nth-child(3)", render_rows('id="line-{index}"', "<i></i>" + RENAMED_CELLS)
    ),
}
LOST_SCOPES = {
    "offset removed": MatchCase('[style*="top: 50px;"] > .cell >> nth=1', render_rows(UNPOSITIONED, CELLS)),
    "offset on another axis": MatchCase(
        '[style*="top: 50px;"] > .cell >> nth=1',
        render_rows('style="[[top: {offset}px;|transform: translateX({offset}px);]]"', CELLS),
    ),
    "index removed": MatchCase(".box_2 .cell >> nth=1", render_rows('class="[[box_{index}|box]]"', CELLS)),
    "index in an unrelated class": MatchCase(
        ".box_2 .cell >> nth=1", render_rows('class="[[box_{index}|order-{index}]]"', CELLS)
    ),
    "list with an unrelated name": MatchCase(".hardware .entry >> nth=1", render_lists("food", "[[hardware|tools]]")),
    "position in a leading hop": MatchCase(
        ".hardware li >> nth=1 >> b",
        render_lists("food", "[[hardware|tools]]")
        .replace("Milk", "Milk <b onclick>Buy</b>")
        .replace("it>Glue", ">Glue <b onclick it>Buy</b>"),
    ),
}


@pytest.mark.parametrize("baseline", [False, True])
@pytest.mark.parametrize("case", RESPELLED_SCOPES.values(), ids=RESPELLED_SCOPES)
def test_position_is_applied_in_the_respelled_scope(prepare_case, case, baseline):
    assert prepare_case(case).classify_result(baseline=baseline) == "right"


@pytest.mark.parametrize("case", LOST_SCOPES.values(), ids=LOST_SCOPES)
def test_lost_scope_is_refused_unless_the_baseline_identifies_the_row(prepare_case, case):
    prepared_case = prepare_case(case)
    assert prepared_case.classify_result(baseline=False) == "ambiguous-match"
    assert prepared_case.classify_result() == "right"


@pytest.mark.parametrize(
    "calls",
    [
        [("get", '[style*="top: 50px;"] > .cell:nth(1)')],
        [("get", '[style="top: 50px;"] > .cell:eq(1)')],
        [("get", '[style*="top: 50px;"] .cell:last')],
        [("get", '[style*="top: 50px;"]'), ("children", ".cell"), ("eq", 1)],
        [("get", '[style*="top: 50px;"]'), ("find", ".cell"), ("last",)],
    ],
)
@pytest.mark.parametrize(("attributes", "expected"), [(TRANSLATED, "right"), (UNPOSITIONED, "ambiguous-match")])
def test_cypress_positions_stay_in_their_scope(prepare_case, calls, attributes, expected):
    prepared_case = prepare_case(MatchCase('[style*="top: 50px;"] > .cell >> nth=1', render_rows(attributes, CELLS)))
    locator = LOCATOR_APIS["cypress"].build_locator(
        [LocatorCall(method, tuple(arguments)) for method, *arguments in calls]
    )
    prepared_case.match_request = replace(prepared_case.match_request, locator=locator, dialect=Dialect("cypress"))
    assert prepared_case.classify_result(baseline=False) == expected


@pytest.mark.parametrize("baseline", [False, True])
def test_missing_row_is_not_replaced_by_another(prepare_case, baseline):
    attributes = 'style="top: {offset}px;"'
    old_rows, new_rows = render_rows(attributes, CELLS), render_rows(attributes, CELLS, names=NAMES[:2])
    prepared_case = prepare_case(MatchCase('[style*="top: 50px;"] > .cell >> nth=1', f"[[{old_rows}|{new_rows}]]"))
    assert prepared_case.run_matcher(baseline=baseline).rejection


def test_random_row_texts_in_the_baseline_do_not_override_the_index(prepare_case):
    old_rows = render_rows('class="infoBox_{index}"', BUTTON)
    new_rows = render_rows('class="info-row-{index}"', BUTTON, names=("Cy", "Ed", "Flo", "Gus"))
    assert prepare_case(MatchCase(".infoBox_2 button", f"[[{old_rows}|{new_rows}]]")).classify_result() == "right"


def test_index_that_the_baseline_contradicts_is_refused(prepare_case):
    old_rows = render_rows('class="infoBox_{index}"', BUTTON)
    new_rows = render_rows('class="info-row-{index}"', BUTTON, expected_index=3, names=("New", *NAMES))
    assert prepare_case(MatchCase(".infoBox_2 button", f"[[{old_rows}|{new_rows}]]")).run_matcher().rejection


def test_index_of_the_target_selects_its_row(prepare_case):
    old_rows = render_rows('class="infoBox_{index}" onclick {it}', "<h4>{name}</h4>")
    new_rows = render_rows('class="info-box-row-{index}" onclick {it}', "<h4>{name}</h4>", names=NAMES[::-1])
    assert (
        prepare_case(MatchCase(".infoBox_2", f"[[{old_rows}|{new_rows}]]")).classify_result(baseline=False) == "right"
    )


def test_icon_only_control_is_not_reported_as_removed(prepare_case):
    html = '<p id="chapter-bar"><button>▸</button><button [[id="chapter-fold"|]] it>▾</button></p>'
    assert prepare_case(MatchCase("#chapter-fold", html)).classify_result(baseline=False) == "ambiguous-match"


def test_observed_style_has_no_urls_strings_or_custom_properties(prepare_case):
    style = "top: 5px; background: url(/a;b:private); --name: private; font-family: 'private;a:b'; left: 6px"
    prepared_case = prepare_case(MatchCase("#old", f'<p id="[[old|new]]" style="{style}" it>Text</p>'))
    (element,) = [element for element in prepared_case.observation.elements if "it" in element.attributes]
    assert element.attributes["style"] == "top: 5px; left: 6px"
