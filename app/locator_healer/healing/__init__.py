"""The `heal` and `record` commands: from logged failures to verified edits."""
