"""Forward data flow from a locator's definition: how the suite uses it, and which tests do."""
