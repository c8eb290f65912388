"""The page observer in Chromium, checked against the roles and names that Playwright computes."""

import pytest

from locator_healer.browser import observer
from locator_healer.browser.chromium import ChromiumPage
from locator_healer.browser.observer import build_fingerprint_script, observe_page, parse_fingerprint
from locator_healer.locators.model import Css, Dialect, EnterFrame, Locator

NAMED_ELEMENTS_HTML = """
<style>.starred::before { content: "★ " }</style>
<header id="banner"><nav id="nav" aria-label="Main"><a id="home" href="/"><img alt="Shop"> home</a></nav></header>
<h2 id="heading">Your <em>order</em></h2>
<label for="email">Email <span aria-hidden="true">*</span></label><input id="email" type="email">
<label>Size <select id="size"><option>Large</option></select></label>
<span id="first">Postal</span><span id="second">code</span><input id="zip" aria-labelledby="first second">
<input id="query" type="search" placeholder="Search"><input id="amount" type="number" title="Amount">
<input id="send" type="submit" value="Send it"><input id="plain" type="submit">
<button id="close" aria-label="Close">×</button>
<button id="icon"><svg><title>Print</title></svg></button>
<button id="stacked"><div>Save</div><div>draft</div><span hidden>now</span></button>
<button id="starred" class="starred">Favourite</button>
<div id="tab" role="tab">Details</div>
<fieldset id="group"><legend>Delivery</legend><label><input id="fast" type="radio"> Express</label></fieldset>
<table id="table"><caption>Lines</caption><tr><th id="column">Item</th><th>Price</th></tr>
<tr id="row"><td id="cell">Tea</td><td>4</td></tr></table>
"""


def observe_by_id(page, html, frame=Locator()):  # noqa: B008
    page.set_content(html)
    observation = observe_page(ChromiumPage(page, Dialect()), frame)
    return {element.attributes["id"]: element for element in observation.elements if "id" in element.attributes}


def test_playwright_finds_each_element_by_its_observed_role_and_name(page):
    elements = observe_by_id(page, NAMED_ELEMENTS_HTML)
    with_role = {key: element for key, element in elements.items() if element.role}
    assert set(elements) - set(with_role) == {"first", "second"}
    for key, element in with_role.items():
        matches = page.get_by_role(element.role, name=element.name, exact=True)
        assert key in matches.evaluate_all("all => all.map(e => e.id)"), (key, element.role, element.name)
    assert (elements["zip"].label, elements["query"].label) == ("Postal code", "")


def test_states_are_marked(page):
    elements = observe_by_id(
        page,
        """<div hidden><button id="hidden">a</button></div><details><summary>s</summary><input id="folded"></details>
        <fieldset disabled><input id="disabled"></fieldset><div aria-hidden="true"><a id="muted" href="/">b</a></div>
        <input id="readonly" readonly><div id="pointer" style="cursor: pointer"><b id="inner">c</b></div>
        <div id="modal" role="dialog" aria-modal="true">d</div>""",
    )
    assert {key for key, element in elements.items() if not element.visible} == {"hidden", "folded"}
    assert {key for key, element in elements.items() if not element.enabled} == {"disabled"}
    assert {key for key, element in elements.items() if not element.exposed} == {"muted"}
    assert {key for key, element in elements.items() if element.modal} == {"modal"}
    assert not elements["readonly"].editable
    assert elements["pointer"].clickable
    assert not elements["inner"].clickable


def test_shadow_roots_and_frames_are_read(page):
    html = """<x-card id="host"><template shadowrootmode="open"><button id="inside"><slot></slot></button></template>
        Buy</x-card><iframe srcdoc="<button id=framed>Pay</button>"></iframe>"""
    elements = observe_by_id(page, html)
    inside = elements["inside"]
    assert (inside.name, inside.parent, inside.in_shadow) == ("Buy", elements["host"].ref, True)
    assert ChromiumPage(page, Dialect()).find_elements([Locator((Css("#inside"),))]) == [(inside.ref,)]
    assert list(observe_by_id(page, html, Locator((Css("iframe"), EnterFrame())))) == ["framed"]


def test_row_text_adjacent_label_and_destination_are_observed(page):
    elements = observe_by_id(
        page,
        """<div class="card"><b>Ada</b><p><a id="a" href="http://shop.test/edit?id=1">Edit</a></p></div>
        <div class="card"><b>Bo</b><p><a id="b" href="http://shop.test/edit?id=2">Edit</a></p></div>
        <a id="c" href="http://shop.test/edit?id=2">Edit</a><p>City <input id="city"></p>""",
    )
    assert (elements["a"].row_text, elements["b"].row_text, elements["city"].adjacent_label) == (
        "Ada Edit",
        "Bo Edit",
        "City",
    )
    assert elements["a"].destination != elements["b"].destination == elements["c"].destination


@pytest.mark.parametrize("secret", ["hunter2-typed", "abcdef0123456789abcdef0123", "s3cret", "planted"])
def test_typed_values_and_tokens_are_not_observed(page, secret):
    page.set_content(
        """<meta name="csrf-token" content="planted"><input type="hidden" name="csrf" value="planted">
        <label id="all">Secrets <input id="password" type="password" value="planted">
        <input id="text" oninput="this.parentNode.dataset.mirror = this.value">
        <textarea>planted</textarea><div contenteditable><p>planted</p></div></label>
        <a href="https://me:s3cret@shop.test/reset/abcdef0123456789abcdef0123?key=planted#access=planted"
           data-token="planted" data-state='{"key": "planted"}' onclick="go('planted')">Reset</a>"""
    )
    page.fill("#text", "hunter2-typed")
    page.fill("textarea", "hunter2-typed")
    observation = observe_page(ChromiumPage(page, Dialect()))
    fingerprint = page.locator("#password").evaluate_all(build_fingerprint_script())
    assert "shop.test/reset/" in repr(observation)
    assert secret not in repr(observation) + fingerprint


def test_a_page_over_the_element_limit_is_marked_incomplete(page, monkeypatch):
    monkeypatch.setattr(observer, "MAX_ELEMENTS", 10)
    page.set_content("<p>x</p>" * 20)
    observation = observe_page(ChromiumPage(page, Dialect()))
    assert (len(observation.elements), observation.complete) == (10, False)


def test_a_fingerprint_includes_neighbors_and_distant_similar_elements(page):
    links = "".join(f'<a href="/{number}">Page {number}</a>' for number in range(40))
    page.set_content(f'<form id="f"><button id="csv">Export CSV</button></form>{links}<button>Export PDF</button>')
    fingerprint = parse_fingerprint(page.locator("#csv").evaluate_all(build_fingerprint_script()))
    names = [element.name for element in fingerprint.similar_elements]
    assert fingerprint.element.name == "Export CSV"
    assert [ancestor.tag for ancestor in fingerprint.ancestors] == ["form", "body", "html"]
    assert {"Page 0", "Export PDF"} <= set(names)
    assert "Page 30" not in names
    assert page.locator("#none").evaluate_all(build_fingerprint_script()) is None


def test_a_fingerprint_can_be_taken_from_another_window(page):
    page.set_content('<iframe srcdoc="<label>Name <input></label>"></iframe>')
    inputs = "[...frames[0].document.querySelectorAll('input')]"
    assert parse_fingerprint(page.evaluate(f"({build_fingerprint_script()})({inputs})")).element.label == "Name"
