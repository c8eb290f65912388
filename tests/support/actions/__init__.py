"""Enough of GitHub Actions to run our workflows and action.yml, step by step, against the fake GitHub."""
