"""Chromium, the page protocol and the scripts that run in a page."""
