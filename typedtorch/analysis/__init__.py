"""Follows values through a program, over `ast`. It imports neither torch nor mypy."""
