"""Generates candidate locators for an element: new ones, and repairs that keep the old locator's style."""
