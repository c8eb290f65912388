"""The `init` and `doctor` commands, which prepare a repository for the Action."""
