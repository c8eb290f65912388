"""Which element a broken locator meant, and how sure that is."""
