"""A static page in Chromium that can be mutated and reset."""

import re
from pathlib import Path

from locator_healer.browser.chromium import ChromiumPage
from locator_healer.browser.observer import build_fingerprint_script, observe_page, parse_fingerprint
from locator_healer.browser.scripts import load_page_script
from locator_healer.locators.model import Dialect

MUTATION_SCRIPT = Path(__file__).with_name("mutable_page.js").read_text().rstrip().removesuffix(";")
ELEMENT_REGISTRY_SCRIPT = "document[Symbol.for('locator-healer.refs')].elements"
FIELD_TAGS = ("input", "select", "textarea")


def split_words(text):
    return re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", text)


def get_label(element):
    return element.name or element.text


class MutablePage:
    def __init__(self, tab, html, with_test_ids):
        tab.route("**", lambda route: route.abort())
        tab.set_content(html.replace("<style>", '<base href="http://app.invalid/here/"><style>', 1))
        self.page = ChromiumPage(tab, Dialect())
        self.elements = observe_page(self.page).elements
        if with_test_ids:  # none of the applications has any
            named = [element for element in self.elements if element.clickable and split_words(get_label(element))]
            ids = [(e.ref, "-".join([*split_words(get_label(e))[:3], e.role or e.tag]).lower()) for e in named]
            tab.evaluate(f"ids => ids.forEach(([ref, id]) => {ELEMENT_REGISTRY_SCRIPT}[ref].dataset.testid = id)", ids)
            self.elements = observe_page(self.page).elements
        self.by_ref = {element.ref: element for element in self.elements}
        dialogs = [element for element in self.elements if element.visible and element.role == "dialog"]
        self.root = dialogs[-1] if dialogs else self.elements[1]

    def get_ancestors(self, element):
        parent = self.by_ref.get(element.parent)
        return [parent, *self.get_ancestors(parent)] if parent else []

    def find_targets(self):
        """Return the elements that a test could act on, and short texts with an id, which it could assert on."""
        reachable = [e for e in self.elements if e.visible and e.enabled and e.exposed and e.box[0] + e.box[2] > 0]
        return [
            element
            for element in reachable
            if self.root in self.get_ancestors(element) and element.tag != "option" and len(get_label(element)) < 70
            if (element.clickable and (element.tag in FIELD_TAGS or not self._holds_control(element)))
            or ("id" in element.attributes and element.text and not self._holds_control(element))
            if element.tag != "label"
            and not any(a.clickable and a.text == element.text for a in self.get_ancestors(element))
        ]

    def capture_fingerprint(self, element):
        """Return the fingerprint of `element`. The page must be unmodified."""
        return parse_fingerprint(
            self.page.evaluate(f"ref => ({build_fingerprint_script()})([{ELEMENT_REGISTRY_SCRIPT}[ref]])", element.ref)
        )

    def apply_mutation(self, steps, followed=()):
        """Reset the page, apply `steps`, and return the new refs of the `followed` elements."""
        argument = {"steps": steps, "followed": [element.ref for element in followed]}
        return self.page.evaluate(f"argument => ({MUTATION_SCRIPT})(argument, {load_page_script('refs')})", argument)

    def _holds_control(self, element):
        children = [child for child in self.elements if child.parent == element.ref]
        return any(child.clickable or self._holds_control(child) for child in children)
