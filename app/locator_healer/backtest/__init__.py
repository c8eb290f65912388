"""Replays a repository's locator changes against the healer, by the method of ReproBreak (arXiv:2605.12158)."""
