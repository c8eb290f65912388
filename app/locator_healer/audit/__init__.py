"""Scores the fragility of a suite's locators, and proposes stable replacements for the fragile ones."""
