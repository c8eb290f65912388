"""Parsers and formatters for CSS, XPath, selector engines and locator calls."""
