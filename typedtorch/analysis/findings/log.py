"""What runs have seen so far, from which a file's report is made."""

import ast

from typedtorch.analysis.findings.report import Finding, Note, Observation, Place
from typedtorch.analysis.values.atoms import Site, Value


class Log:
    """With `is_detailed`, observations hold shapes and the causes of unknown dtypes."""

    def __init__(self, is_detailed: bool) -> None:
        self.is_detailed = is_detailed
        self.findings: list[Finding] = []
        self.observations: dict[Observation, None] = {}
        # The types at each `reveal_type`, with whether a real run found them.
        self.reveals: dict[tuple[Place, bool, str], None] = {}
        # Whatever the watcher keeps. Like all else here, it is reused with the module.
        self.watched: dict[object, None] = {}
        self.faults: list[Note] = []
        self.exhausted: list[Note] = []
        self.dependencies: set[str] = set()
        # The functions and classes that a real run has called.
        self.reached: set[ast.AST] = set()
        self.reads_command_line = False
        # Annotations are evaluated once, and for each function its promises are picked out once.
        self.annotations: dict[ast.AST, Value] = {}
        self.promises: dict[ast.AST, dict[str, Value]] = {}

    def absorb(self, other: "Log") -> None:
        self.findings += other.findings
        self.observations |= other.observations
        self.reveals |= other.reveals
        self.watched |= other.watched
        self.faults += other.faults
        self.exhausted += other.exhausted
        self.dependencies |= other.dependencies
        self.reached |= other.reached
        self.reads_command_line |= other.reads_command_line


def place_of(site: Site) -> Place:
    node = site.node
    line, column = getattr(node, "lineno", 1), getattr(node, "col_offset", 0)
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Module):
        return Place(site.file, line, column, line, column)
    end_line, end_column = getattr(node, "end_lineno", line), getattr(node, "end_col_offset", 0)
    return Place(site.file, line, column, end_line, end_column)
