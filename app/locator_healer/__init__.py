"""Repairs broken Playwright and Cypress locators and proves the repair."""
