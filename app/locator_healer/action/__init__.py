"""The steps of action.yml."""
