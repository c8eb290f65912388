"""Parses the logs and reports of test runners into `Failure` values."""
