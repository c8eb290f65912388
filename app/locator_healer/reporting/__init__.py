"""Render a report as terminal text, Markdown, HTML and a pull request body."""
