"""The Cypress versions that the probe supports."""

from locator_healer.logs.cypress_errors import LOAD_ERROR_TITLE, parse_cypress_error
from locator_healer.runners.compatibility import RunnerSupport

CYPRESS = RunnerSupport("Cypress", "cypress", (12, 0), (13, 6), (14, 5), parse_cypress_error, LOAD_ERROR_TITLE)
