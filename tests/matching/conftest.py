from functools import partial

import pytest

from tests.support.match_cases import builders


@pytest.fixture(scope="module")
def prepare_case(browser):
    """Return a function that loads a `MatchCase` in Chromium and builds its match request."""
    with browser.new_context() as context:
        yield partial(builders.prepare_match_case, context.new_page())
