"""Python's built-in types and its standard library."""
