"""Compute the text edits that turn the source code of a locator into a new locator."""
