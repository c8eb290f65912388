"""What the analysis of JavaScript needs to know about each test framework."""
