"""Values and rules that every stage shares."""
