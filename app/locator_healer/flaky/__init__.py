"""Finds out why a test both passes and fails on one commit, and repairs it if a locator is the cause."""
