"""One `LocatorApi` implementation per framework, and the table of them by name."""

from dataclasses import replace
from functools import cache

from locator_healer.core.locations import Framework
from locator_healer.locators.api import LocatorApi
from locator_healer.locators.frameworks.cypress import CypressLocatorApi
from locator_healer.locators.frameworks.playwright import PlaywrightLocatorApi

LOCATOR_APIS: dict[Framework, LocatorApi] = {"playwright": PlaywrightLocatorApi(), "cypress": CypressLocatorApi()}
"""With default options. `Dialect.api` has a project's options."""
ALL_LOCATOR_METHODS = frozenset[str]().union(*(api.locator_methods for api in LOCATOR_APIS.values()))
ALL_ROOT_LOCATOR_METHODS = frozenset[str]().union(*(api.root_locator_methods for api in LOCATOR_APIS.values()))
ALL_SELECTOR_METHODS = frozenset[str]().union(*(api.selector_methods for api in LOCATOR_APIS.values()))


@cache
def get_locator_api(framework: Framework, test_id_attribute: str, testing_library: bool) -> LocatorApi:
    return replace(LOCATOR_APIS[framework], test_id_attribute=test_id_attribute, testing_library=testing_library)
