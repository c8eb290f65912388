import pytest
from hypothesis import given
from hypothesis import strategies as st

from locator_healer.locators.calls import LocatorCall, NotExpressibleError
from locator_healer.locators.descriptors import (
    AttributeCondition,
    ElementDescriptor,
    TextCondition,
    get_element_descriptors,
)
from locator_healer.locators.model import Css, Dialect, Engine, GetBy, Locator, Pattern, Role, Text, XPath
from locator_healer.locators.printer import format_call, format_locator, format_plain_selector
from locator_healer.locators.selectors import format_selector, parse_selector
from locator_healer.locators.stability import compute_stability
from locator_healer.locators.syntax.css import parse_css
from locator_healer.locators.syntax.xpath import parse_xpath

CYPRESS = Dialect("cypress", "data-cy")
CYPRESS_TESTING_LIBRARY = Dialect("cypress", testing_library=True)
SELECTOR_FRAGMENTS = [
    *"a1 #.:[]()=>+~,'\"\\/@*|\n",
    " >> ",
    "text=",
    "role=",
    "internal:has=",
    "nth=",
    ":has(",
    " and ",
    ":eq(",
    "//",
]


@given(st.lists(st.sampled_from(SELECTOR_FRAGMENTS), max_size=14).map("".join))
def test_parsers_never_raise(selector):
    for locator in (parse_selector(selector), Locator((Css(selector),)), Locator((XPath(selector),))):
        get_element_descriptors(locator)
        format_selector(locator, CYPRESS)
        assert 0 <= compute_stability(locator, Dialect()).score <= 1


@pytest.mark.parametrize(
    "selector", ["a:has(" * 5000, "[" * 100_000, "//a" + "[a" * 3000, "a >> " * 5000, "a" + "'" * 99_999]
)
def test_oversized_and_deeply_nested_selectors_are_preserved(selector):
    locator = parse_selector(selector)
    assert 0 <= compute_stability(locator, Dialect()).score < 0.5
    assert format_selector(locator, Dialect()) == selector.removesuffix(" >> ")


@pytest.mark.parametrize("part", ["_react=Book[id=1]", "nth=last", "internal:has=oops", "role=button[", "*css=li"])
def test_unrecognized_part_is_preserved(part):
    assert parse_selector(part).steps == (Engine(*part.split("=", 1)),)
    assert format_selector(parse_selector(part), Dialect()) == part


def test_css_conditions_have_source_spans():
    selector = "form#a\\:b>li.x[data-n = 'y z' i]:nth-child(3)\r\n+ a:contains(Log in), b"
    compounds = parse_css(selector)
    assert [compound.relation for compound in compounds] == ["descendant", "child", "next", "or"]
    conditions = [condition for compound in compounds for condition in compound.conditions]
    assert [(condition.value, condition.span.extract_text(selector)) for condition in conditions] == [
        ("form", "form"), ("a:b", "#a\\:b"), ("li", "li"), ("x", ".x"), ("y z", "[data-n = 'y z' i]"),
        ("2", ":nth-child(3)"), ("a", "a"), ("Log in", ":contains(Log in)"), ("b", "b"),
    ]  # fmt: skip


def test_deleting_an_xpath_span_removes_the_condition():
    path = "//a[@id='x/y' and contains(., 'b and c')][2]/following-sibling::td"
    first, second = parse_xpath(path)
    assert second.relation == "later"
    assert [condition.span.replace_text(path, "").partition("/foll")[0] for condition in first.conditions[1:]] == [
        "//a[contains(., 'b and c')][2]",
        "//a[@id='x/y'][2]",
        "//a[@id='x/y' and contains(., 'b and c')]",
    ]


@pytest.mark.parametrize(
    "selector",
    [
        'tr.order:has-text("Ann") > td#pay[name="x"]:nth-child(2)',
        '//tr[@class="order"][contains(., "Ann")]/td[@id="pay" and @name="x"][2]',
    ],
)
def test_css_and_xpath_have_equal_descriptors(selector):
    assert get_element_descriptors(parse_selector(selector)) == (
        ElementDescriptor(tag="tr", classes=("order",), texts=(TextCondition("has-text", Text("Ann")),)),
        ElementDescriptor(
            "child",
            tag="td",
            ids=("pay",),
            attributes=(AttributeCondition("name", "=", "x"),),
            position=1,
            is_positional=True,
        ),
    )


def test_filters_and_frames_belong_to_the_previous_descriptor():
    selector = 'iframe >> internal:control=enter-frame >> role=row >> internal:has="text=Ann" >> nth=-1 >> ..'
    frame, row, parent = get_element_descriptors(parse_selector(selector))
    assert frame.is_frame
    assert (row.role, row.position, row.required_descendants[0].texts) == (
        "row",
        -1,
        (TextCondition("text", Text("Ann")),),
    )
    assert parent.relation == "parent"


CYPRESS_PAGE = """
<ul id=list><li id=a class=item>Ann <button id=edit><span>Edit</span></button></li>
<li id=b class="item done" data-n=1>Bob <input id=tick type=checkbox></li><li id=c class=item hidden>Cy</li></ul>
"""


@pytest.mark.parametrize(
    ("chain", "expected_ids"),
    [
        ([("get", "ul"), ("find", "li"), ("eq", 1)], "b"),
        ([("get", "li:eq(1) :checkbox")], "tick"),
        ([("get", "li:first > button")], "edit"),
        ([("get", "li:contains(Bob)")], "b"),
        ([("get", "li:hidden")], "c"),
        ([("get", "li[data-n=1]")], "b"),
        ([("get", "li:not(:contains('Ann'))[id!=c]")], "b"),
        ([("contains", "Edit")], "edit"),
        ([("contains", "li", "bob", {"matchCase": False})], "b"),
        ([("contains", "li", Pattern("^Bob$")), ("prev",)], "a"),
        ([("get", "li"), ("filter", ".done"), ("siblings",)], "a c"),
        ([("get", "li"), ("not", ".done"), ("last",)], "c"),
        ([("get", "#edit"), ("closest", "li"), ("next",), ("children", "input")], "tick"),
        ([("get", "#edit"), ("parents", "ul")], "list"),
        ([("get", "#edit"), ("parent",)], "a"),
        ([("findByRole", "button", {"name": "Edit"})], "edit"),
        ([("findAllByRole", "listitem"), ("first",)], "a"),
        ([("findByText", "bo", {"exact": False})], "b"),
        ([("get", "@row"), ("find", "a"), ("shadow",)], ""),
    ],
)
def test_cypress_chain_round_trips_and_matches_in_chromium(cypress_page, chain, expected_ids):
    calls = [LocatorCall(method, tuple(arguments)) for method, *arguments in chain]
    locator = CYPRESS.api.build_locator(calls)
    assert format_locator(locator, CYPRESS_TESTING_LIBRARY) == ".".join(map(format_call, calls))
    matched_ids = cypress_page.locator(format_selector(locator, CYPRESS_TESTING_LIBRARY)).evaluate_all(
        "all => all.map((e) => e.id)"
    )
    assert matched_ids == expected_ids.split()


@pytest.fixture(scope="module")
def cypress_page(browser):
    page = browser.new_page()
    page.set_content(CYPRESS_PAGE)
    return page


def test_cypress_options_that_do_not_choose_elements_are_ignored():
    options = {"timeout": 5, "log": False, "includeShadowDom": True}
    for method, arguments in [("get", ["a"]), ("contains", ["Save"]), ("parent", []), ("findByRole", ["tab"])]:
        assert CYPRESS.api.parse_call(method, [*arguments, options]) == CYPRESS.api.parse_call(method, arguments)


@pytest.mark.parametrize(("method", "arguments"), [("goto", ["/"]), ("locator", [None]), ("nth", ["x"]), ("click", [])])
def test_other_calls_have_no_steps(method, arguments):
    assert Dialect().api.parse_call(method, arguments) is None


@pytest.mark.parametrize("step", [XPath("//a"), Role("button", Text("Save", exact=True)), GetBy("label", Text("Name"))])
def test_plain_cypress_cannot_express_xpath_or_testing_library(step):
    with pytest.raises(NotExpressibleError):
        CYPRESS.api.build_calls(Locator((step,)))


def test_test_id_is_formatted_with_the_configured_attribute():
    locator = Locator((Css("form"), GetBy("test-id", Text("save", exact=True))))
    assert format_locator(locator, CYPRESS) == """get('form').find('[data-cy="save"]')"""
    assert format_locator(locator, CYPRESS, chained=True).startswith("find('form')")
    assert format_plain_selector(locator, CYPRESS) == 'form [data-cy="save"]'


@pytest.mark.parametrize("selector", ['internal:label="Name"i', 'internal:text="a >> b"i', 'a >> internal:has="b"'])
def test_a_plain_selector_is_never_internal(selector):
    assert format_plain_selector(parse_selector(selector), Dialect()) is None
