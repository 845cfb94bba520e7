"""Gathers the facts of a file's expressions, from the runs that hold for every caller."""

import ast
import re
from functools import lru_cache, reduce
from typing import Final

from typedtorch.analysis.facts.fact import Fact, Span, encode, join_facts
from typedtorch.analysis.facts.trials import Group, Trial, traced
from typedtorch.analysis.findings.report import FileReport
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.project.sources import Unreadable, read_text
from typedtorch.analysis.values.atoms import (
    NOTHING,
    DType,
    Number,
    Record,
    Repeated,
    Union,
    Value,
    kinds_of,
)
from typedtorch.analysis.values.containers import List
from typedtorch.analysis.values.tensors import Array, Tensor
from typedtorch.rules.promotion import worth_telling
from typedtorch.rules.values import TensorValue

_WATCHED: Final = frozenset(
    {ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.BinOp, ast.UnaryOp, ast.Compare}
)
_DESCRIBED: Final = frozenset({Tensor, DType, tuple, Record, Repeated, List, Union})
# The methods whose result is no tensor, but has a type that depends on the tensor's.
_WAYS_OUT: Final = frozenset({"item", "tolist", "numpy"})
_MOST_LEVELS: Final = 7
# Only code that has one of these words, or that uses such code, can tell dtypes apart by type.
_SHOWING_TYPES: Final = ("reveal_type", "assert_type")
_ASKING_FOR_TYPES: Final = ("typedtorch", "jaxtyping", "Tensor[", "Parameter[", *_SHOWING_TYPES)
_LEGACY_HINT: Final = re.compile(r"Tensor(?<=[a-z6]Tensor)\b(?![(`])")


class FactWatcher:
    """Unless it `wants_all`, most facts are kept only for files that ask for types."""

    def __init__(self, wants_all: bool) -> None:
        self._wants_all = wants_all
        self._asking: dict[str, bool] = {}

    def __call__(self, frame: Frame, node: ast.expr | ast.arg, value: Value) -> None:
        if frame.depth or type(node) not in _WATCHED:
            return
        run = frame.run
        if (run.follows_all and not run.is_reached) or frame.code.is_installed:
            return
        is_way_out = type(node) is ast.Call and _is_way_out(node)
        is_described = type(value) in _DESCRIBED or (is_way_out and type(value) in (Array, Number))
        if is_described and not run.assumptions and (fact := _fact(value, is_way_out, 0)):
            run.log.watched[node, fact, frame.function.node.lineno if frame.function else 1] = None
        else:
            run.log.watched[node] = None

    def summarize(self, file: str, report: FileReport) -> str:
        """Joins the visits of each expression. A run that did not end may have missed some.

        An entry of `watched` is a visit, or a trial with its visits. Most visits find no fact,
        and are just the expression.
        """
        text = read_text(file)[0] if report.watched else ""
        keeps_bare = self._wants_all or any(word in text for word in _SHOWING_TYPES)
        keeps_all = keeps_bare or any(map(self._asks_for_types, report.dependencies))
        unfinished = {note.place.line for note in report.faults + report.exhausted}
        facts: dict[ast.expr, Fact | None] = {}
        tried: dict[tuple[ast.expr, Group], dict[str, Fact | None]] = {}
        unknown = {entry for entry in report.watched if type(entry) is not tuple}
        for entry in [entry for entry in report.watched if type(entry) is tuple]:
            if type(entry[0]) is Trial:
                (group, dtype), visits = entry
                for visit in visits:
                    node, fact = visit[:2] if type(visit) is tuple else (visit, None)
                    found = tried.setdefault((node, group), {})
                    found[dtype] = join_facts(found.get(dtype, fact), fact)
            elif keeps_all or _is_way_out(entry[0]):
                node, fact, first_line = entry
                fact = None if first_line in unfinished or node in unknown else fact
                facts[node] = fact and join_facts(facts.get(node, fact), fact)
        for (node, group), found in tried.items():
            if fact := facts.get(node):
                facts[node] = traced(fact, group, found)
        known = {
            _span(node): fact
            for node, fact in facts.items()
            if fact and (keeps_bare or fact.has_markers)
        }
        return encode(_with_plain_columns(known, text))

    def _asks_for_types(self, file: str) -> bool:
        if file not in self._asking:
            try:
                text, _ = read_text(file)
            except Unreadable:
                text = ""
            has_word = any(word in text for word in _ASKING_FOR_TYPES)
            self._asking[file] = has_word or _LEGACY_HINT.search(text) is not None
        return self._asking[file]


def _span(node: ast.expr) -> Span:
    return node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0


def _with_plain_columns(facts: dict[Span, Fact], text: str) -> dict[Span, Fact]:
    """Past a character that is not ASCII, mypy's parsers count columns each in its own way."""
    if text.isascii():
        return facts
    lines = ["", *text.split("\n")]
    return {
        span: fact
        for span, fact in facts.items()
        if (lines[span[0]][: span[1]] + lines[span[2]][: span[3]]).isascii()
    }


def _is_way_out(node: ast.AST) -> bool:
    return type(node) is ast.Call and getattr(node.func, "attr", "") in _WAYS_OUT


def _fact(value: Value, is_way_out: bool, level: int) -> Fact | None:
    """Numbers and arrays are left to the checker, unless they come out of a tensor."""
    if type(value) is Tensor:
        return None if value.is_presumed else _of_tensor(value.facts, value.if_filled)
    if level > _MOST_LEVELS:
        return None
    level += 1
    match value:
        case DType():
            return Fact("dtype", value.dtypes or frozenset())
        case Array() if is_way_out:
            return Fact("array", value.facts.dtypes or frozenset())
        case Union():
            present = [member for member in value.members if member is not None]
            fact = reduce(join_facts, (_fact(each, is_way_out, level) for each in present))
            return fact and fact._replace(is_optional=len(present) < len(value.members))
        case tuple():
            items = tuple(_fact(item, is_way_out, level) for item in value)
            return Fact("tuple", items=items) if any(items) else None
        case Repeated() if value.element is not NOTHING:
            item = _fact(value.element, is_way_out, level)
            return item and Fact("repeated", items=(item,))
        case List(kind="builtins.list", items=listed) if listed:
            elements = listed if isinstance(listed, tuple) else (listed.element,)
            item = reduce(join_facts, (_fact(each, is_way_out, level) for each in elements))
            return item and Fact("list", items=(item,))
    kinds = kinds_of(value) if is_way_out else None
    return Fact("number", frozenset(kinds)) if kinds else None


def _of_tensor(facts: TensorValue, if_filled: TensorValue | None) -> Fact:
    if if_filled and if_filled.dtypes != facts.dtypes and len(if_filled.dtypes or ()) == 1:
        return Fact("tensor", if_filled.dtypes or frozenset(), facts.rank, certainty="filled")
    return _tensor(worth_telling(facts.dtypes), facts.rank)


@lru_cache(maxsize=1 << 10)
def _tensor(dtypes: frozenset[str] | None, rank: int | None) -> Fact:
    return Fact("tensor", dtypes or frozenset(), rank)
