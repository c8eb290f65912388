"""Instrumented runs, verification and recording with the project's own Playwright."""

CONFIG_PATTERNS = ("playwright.config.*", "playwright*.config.*", "playwright.*.*s")
