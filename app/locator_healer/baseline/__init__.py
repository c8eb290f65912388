"""The baseline: the elements that each locator matched in a passing run."""
