"""Sends calls and programs through the analysis as source text."""

import ast

from oracle_corpus import module_text
from oracle_score import Score

from typedtorch.analysis.analyzer import Analyzer
from typedtorch.analysis.models.pytorch.operands import Reading
from typedtorch.analysis.project.project import Project
from typedtorch.analysis.values.atoms import Library, Number
from typedtorch.rules.values import UNKNOWN, Scalar, Text
from typedtorch.settings import Settings

ITEMS_PER_MODULE = 500


def analyze(items, folder, **known):
    """Scores the analysis on cases or programs."""
    score = Score()
    for start in range(0, len(items), ITEMS_PER_MODULE):
        text, subjects = module_text(items[start : start + ITEMS_PER_MODULE], **known)
        (path := folder / "main.py").write_text(text)
        revealed, reported = revealed_and_reported(str(path), _as_seen_by_program)
        for line, subject in subjects.items():
            score.add(subject, revealed.get(line, UNKNOWN), line in reported)
    return score


def _as_seen_by_program(value):
    # The rules take what `x.type()` gives for a dtype, and know an unknown size by its symbol.
    if type(value) is Library and value.name.endswith("<name>"):
        return Text()
    return Scalar(value.kinds) if type(value) is Number else Reading().operand(value)


def revealed_and_reported(path, read, code=None):
    """By line: each revealed value, as `read` gives it, and the errors, of one `code` if given."""
    revealed = {}

    def watch(frame, node, value):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "reveal_type":
            revealed[node.lineno] = read(value)

    report = Analyzer(Project([path], Settings()), observe=False, watcher=watch).analyze(path)
    assert not report.faults and not report.exhausted and not report.unreadable, report
    errors = (finding for finding in report.findings if finding.code != "torch-lossy")
    return revealed, {finding.chain[0].line for finding in errors if code in (None, finding.code)}
