"""The rules for approval, commands and expiry, as pure functions."""
