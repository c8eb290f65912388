"""Static analysis of test code: locator definitions and usages, and byte-exact edits."""
