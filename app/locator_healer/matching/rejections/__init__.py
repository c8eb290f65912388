"""Reasons not to take the best candidate, however well it scores."""
