"""A runner that renders the DOM snapshots of a trace."""
