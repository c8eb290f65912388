"""Reads Playwright's `trace.zip` as untrusted data, and renders its snapshots without scripts or network access."""
