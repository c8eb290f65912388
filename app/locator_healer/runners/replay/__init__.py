"""Replays the steps of a failed test on a preview in Chromium, without running the repository's code."""
