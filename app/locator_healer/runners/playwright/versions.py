"""The Playwright versions that the probe supports."""

from locator_healer.logs.playwright_errors import parse_playwright_error
from locator_healer.runners.compatibility import RunnerSupport

PLAYWRIGHT = RunnerSupport("Playwright", "@playwright/test", (1, 39), (1, 41), (1, 66), parse_playwright_error)
