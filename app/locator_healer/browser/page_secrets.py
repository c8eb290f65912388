"""Finds the secrets in a page's web storage, cookies, form fields and URLs."""

import json

from locator_healer.browser.page import MAIN_FRAME, Page
from locator_healer.browser.scripts import load_page_script
from locator_healer.core.redaction.candidates import find_secrets
from locator_healer.locators.model import Locator


def find_page_secrets(page: Page, frame: Locator = MAIN_FRAME) -> set[str]:
    """Return the secrets of the main document and of the document in `frame`. May raise PageGoneError."""
    script = f"() => JSON.stringify(({load_page_script('secret-candidates')})(document, {{}}))"
    return find_secrets(
        candidate for document in {MAIN_FRAME, frame} for candidate in json.loads(page.evaluate(script, None, document))
    )
