"""Compares locator parsing and formatting with the selectors and matches of each supported Playwright version."""

import json

import pytest

from locator_healer.locators.calls import LocatorCall
from locator_healer.locators.model import Dialect, Locator, Pattern
from locator_healer.locators.printer import format_call, format_locator, format_plain_selector
from locator_healer.locators.selectors import format_selector, parse_selector
from tests.support.projects import FIXTURES, run_command

PLAYWRIGHT = Dialect()
HTML = """
<h2 id=title>Orders &gt;&gt; open</h2>
<ul id=list>
  <li id=one data-testid=row>Order 17 <button id=edit title="Edit it">It's "mine"</button></li>
  <li id=two data-testid=row>Order 18 <a id=link href=/a/b>a/b \\ c</a><span id=gone hidden>Order</span></li>
</ul>
<label>E-mail 😀 <input id=mail placeholder="you@example"></label><input id=box type=checkbox checked aria-label=Agree>
<p id=mixed>Save <b id=bold>now</b></p><img id=logo alt=Logo>
<iframe id=frame srcdoc="<button id=framed>Pay</button>"></iframe>
"""
BUTTON = parse_selector("internal:role=button")
CHAINS = [
    [("getByRole", "button", {"name": 'it\'s "mine"'})],
    [("getByRole", "button", {"name": 'It\'s "mine"', "exact": True})],
    [("getByRole", "button", {"name": Pattern("'s \"m", "i")}), ("first",)],
    [("getByRole", "button", {"name": Pattern(r"\"mine\"")})],
    [("getByRole", "heading", {"level": 2, "name": Pattern("s >> o")})],
    [("getByRole", "checkbox", {"includeHidden": True, "checked": True})],
    [("getByRole", "link", {"name": "a/b \\ c"})],
    [("getByText", Pattern(r"a\/b [/\\]"))],
    [("getByText", "Orders >> open", {"exact": True})],
    [("getByLabel", "mail 😀")],
    [("getByLabel", Pattern(r"\p{Emoji_Presentation}", "u"))],
    [("getByPlaceholder", "you@example", {"exact": True})],
    [("getByAltText", "logo")],
    [("getByTitle", Pattern("^Edit"))],
    [("getByTestId", "row"), ("last",)],
    [("getByTestId", Pattern("^ro")), ("nth", 1)],
    [("locator", "li", {"hasText": "order", "hasNotText": "18", "has": BUTTON})],
    [("locator", "li"), ("filter", {"hasNot": BUTTON, "hasText": Pattern(r"\d+")}), ("locator", "..")],
    [("locator", "li"), ("locator", BUTTON)],
    [("locator", "li"), ("locator", parse_selector("* >> nth=0"))],
    [("locator", "#edit"), ("and", BUTTON), ("or", parse_selector("#link"))],
    [("frameLocator", "#frame"), ("getByText", "Pay")],
    [("frameLocator", "iframe"), ("first",), ("locator", "button")],
]
NEWEST_CHAINS = [
    [("locator", "li *"), ("filter", {"visible": True}), ("describe", "a >> b")],
    [("getByRole", "button", {"description": "edit"})],
    [("locator", "iframe"), ("filter", {"hasNotText": "x"}), ("contentFrame",), ("locator", "button")],
]
SELECTORS = [
    "text=order 17", "text=It's", 'text="Save"', "'Save'", '"now"', "text=/^order 1[78]/i", "text=It's >> ..",
    "li:has-text('Order 18') >> a", "css=li >> nth=-1", "li>>button", "role=button", "role=checkbox[checked]",
    "role=checkbox[name='Agree']", 'role=checkbox[name="agree" i]', "role=link[name=/a.b/]", "role=heading[level=2]",
    "id=edit", "data-testid=row", "xpath=//li", "//li[2]/a", "(//li)[1]", "#list >> xpath=li", "li * >> visible=false",
    "*css=li >> button", 'h2:has-text(">>")', ":nth-match(li, 2)", 'internal:text="now"s',
]  # fmt: skip
SCRIPT = """
const [, core, input] = process.argv;
const { html, sources } = JSON.parse(input);
(async () => {
  const browser = await require(core).chromium.launch({ executablePath: process.env.CHROMIUM_PATH });
  const page = await browser.newPage();
  await page.setContent(html);
  const results = {};
  for (const source of sources) {
    const locator = eval(`page.${source}`);
    results[source] = { selector: locator._selector, ids: await locator.evaluateAll((all) => all.map((e) => e.id)) };
  }
  await browser.close();
  console.log(JSON.stringify(results));
})();
"""


def create_calls(chain):
    return [LocatorCall(method, tuple(arguments)) for method, *arguments in chain]


def format_chain(chain):
    return ".".join(map(format_call, create_calls(chain)))


def format_equivalent_sources(chain):
    locator = PLAYWRIGHT.api.build_locator(create_calls(chain))
    selectors = filter(None, [format_selector(locator, PLAYWRIGHT), format_plain_selector(locator, PLAYWRIGHT)])
    return [format_locator(locator, PLAYWRIGHT), *(format_chain([("locator", selector)]) for selector in selectors)]


@pytest.fixture(scope="module", params=["playwright-1.41", "playwright-1.50", "playwright-newest"])
def playwright_run(request):
    chains = CHAINS + [[("locator", selector)] for selector in SELECTORS]
    chains += NEWEST_CHAINS if request.param == "playwright-newest" else [[("locator", "text:light=Order 17")]]
    sources = list(
        dict.fromkeys(source for chain in chains for source in (format_chain(chain), *format_equivalent_sources(chain)))
    )
    playwright_core = FIXTURES / "runners" / request.param / "node_modules/playwright-core"
    process = run_command(
        FIXTURES, "node", "-e", SCRIPT, playwright_core, json.dumps({"html": HTML, "sources": sources})
    )
    assert process.returncode == 0, process.stderr
    return chains, json.loads(process.stdout)


def test_call_chain_and_its_selector_parse_to_the_same_steps(playwright_run):
    chains, results = playwright_run
    for chain in chains:
        assert parse_selector(results[format_chain(chain)]["selector"]) == PLAYWRIGHT.api.build_locator(
            create_calls(chain)
        ), chain


def test_every_format_of_a_locator_matches_the_same_elements(playwright_run):
    chains, results = playwright_run
    for chain in chains:
        expected = results[format_chain(chain)]["ids"]
        assert expected, chain
        for source in format_equivalent_sources(chain):
            assert results[source]["ids"] == expected, source


def test_selector_parts_are_parsed_independently(playwright_run):
    chains, results = playwright_run
    for chain in chains:
        selector = results[format_chain(chain)]["selector"]
        combined_locator = parse_selector(f"body >> {selector} >> nth=0")
        assert combined_locator == Locator(
            tuple(step for part in ("body", selector, "nth=0") for step in parse_selector(part).steps)
        )
