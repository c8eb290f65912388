"""Run processing and proposal reconciliation, shared by the Action and the App."""
