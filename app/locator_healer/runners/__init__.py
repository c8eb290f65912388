"""The ways to reach the page on which a locator failed: an instrumented run, a replay or a trace snapshot."""
