"""The typed view of the stubs: what checkers and editors see when the mypy plugin is not loaded."""

import ast


def add_typed_view(modules: dict[str, ast.Module]) -> None:
    """Rewrite the plain stubs in place. `modules` is keyed by module name."""
