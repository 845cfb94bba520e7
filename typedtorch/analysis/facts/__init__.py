"""What holds for an expression whoever calls it, from which the mypy plugin makes types."""
