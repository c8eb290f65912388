"""The contract that every `LocatorApi` implementation must meet."""

from typing import get_args

import pytest

from locator_healer.core.locations import Framework
from locator_healer.locators.calls import NotExpressibleError
from locator_healer.locators.model import Contains, Css, Dialect, Locator, Role, Text, XPath

DIALECTS = [
    Dialect(framework, testing_library=testing_library)
    for framework in get_args(Framework)
    for testing_library in (False, True)
]


def can_express(api, step):
    try:
        api.build_calls(Locator((step,)))
    except NotExpressibleError:
        return False
    return True


@pytest.mark.parametrize("dialect", DIALECTS, ids=repr)
def test_capabilities_agree_with_the_calls_that_can_be_built(dialect):
    api = dialect.api
    assert can_express(api, Role("button")) == api.supports_role_queries
    assert can_express(api, Role("button", Text("Save"))) == api.queries_match_substrings
    assert can_express(api, Contains(Text("Save"))) == api.supports_contains
    assert can_express(api, XPath("//a")) == api.supports_xpath


@pytest.mark.parametrize("dialect", DIALECTS, ids=repr)
def test_steps_provided_by_the_api_round_trip_through_its_calls(dialect):
    api = dialect.api
    suffixes = filter(None, (api.visible_filter_step, api.parent_step, api.next_sibling_step, api.shadow_root_step))
    chains = [(api.build_label_query("Status", "dt"), suffix) for suffix in suffixes]
    for steps in (*chains, api.add_text_filter((Css("li"),), Text("Tea"))):
        calls = api.build_calls(Locator(steps))
        assert calls[0].method in api.root_locator_methods
        assert {call.method for call in calls} <= api.locator_methods
        assert api.build_locator(calls) == Locator(steps)
