"""Protects the checkout while its tests run: the lock, the undo log and the backups of uncommitted files."""
