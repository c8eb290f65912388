"""Instrumented runs, verification and recording with the project's own Cypress."""

CONFIG_PATTERNS = ("cypress.config.*", "cypress*.config.*", "cypress.*.*s")
