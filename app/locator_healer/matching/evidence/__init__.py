"""The sources of evidence for a match, one module each."""
