"""Quick fixes. One is offered only where it is certain.

The message must name one repair, the repair must suit every call that reaches the line, and the
error must be gone when the program is analysed with the repair in just one of its possible places.
"""

import ast
import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from typedtorch.analysis.findings.log import place_of
from typedtorch.analysis.findings.report import Observation, Place
from typedtorch.analysis.project.sources import parse
from typedtorch.analysis.run.selection import Message
from typedtorch.analysis.values.atoms import Site
from typedtorch.dtypes import ALIASES
from typedtorch.rules.problems import name_dtypes
from typedtorch.server.shifts import byte_lines, code_at
from typedtorch.server.sightings import Sighting, most_telling
from typedtorch.server.view import View
from typedtorch.server.workspace import Workspace

_CONVERSION: Final = re.compile(r"; convert (.+) with `\.(\w+)\((\w+\.dtype)?\)`$")
_INVERSION: Final = "; invert a mask with `~mask`"
_STACKING: Final = "; use `torch.stack`"
_JOINING_NAMES: Final = ("cat", "concat", "concatenate")
# These need no brackets before a method call or after `~`.
_PRIMARIES: Final = (ast.Name, ast.Attribute, ast.Call, ast.Subscript)


class Repair(NamedTuple):
    title: str
    place: Place
    code: str


def names_repair(message: Message) -> bool:
    text = message.text
    return bool(_CONVERSION.search(text)) or _INVERSION in text or text.endswith(_STACKING)


def find_repairs(workspace: Workspace, lines: Place) -> tuple[View, list[tuple[Message, Repair]]]:
    """For the errors on these lines, with the view that they belong to."""
    view, found = workspace.view(), []
    for message in view.messages:
        if is_on_lines(message.place, lines) and names_repair(message):
            passing = [
                repair
                for repair in _Site(message, view).candidates()
                if _removes(repair, message, view, workspace)
            ]
            if len(passing) == 1:
                found.append((message, passing[0]))
    return view, found


def is_on_lines(place: Place, lines: Place) -> bool:
    return (
        place.file == lines.file and place.line <= lines.end_line and lines.line <= place.end_line
    )


def _removes(repair: Repair, message: Message, view: View, workspace: Workspace) -> bool:
    place, (text, cells) = repair.place, view.texts[repair.place.file]
    lines = byte_lines(text)
    head, tail = (
        lines[place.line - 1][: place.column],
        lines[place.end_line - 1][place.end_column :],
    )
    lines[place.line - 1 : place.end_line] = [head + repair.code.encode() + tail]
    after = workspace.errors_with(place.file, (b"\n".join(lines).decode(), cells))
    counts = [
        sum(each.severity == "error" and is_on_lines(each.place, message.place) for each in group)
        for group in (view.messages, after)
    ]
    return counts[1] < counts[0]


class _Site:
    """The expression that an error is on, and the tensors that were seen in it."""

    def __init__(self, message: Message, view: View) -> None:
        self._message, self._file = message, message.place.file
        self._text = view.texts[self._file][0]
        self._lines = byte_lines(self._text)
        self._sightings: dict[Place, list[Sighting]] = {}
        for each in view.sightings(self._file, self._text):
            self._sightings.setdefault(each.place, []).append(each)

    def candidates(self) -> Iterator[Repair]:
        for node in ast.walk(parse(self._text)):
            if isinstance(node, ast.expr) and self._place(node) == self._message.place:
                if conversion := _CONVERSION.search(self._message.text):
                    yield from self._conversions(node, *conversion.groups())
                elif _INVERSION in self._message.text:
                    yield from self._inversions(node)
                else:
                    yield from self._stackings(node)

    def _conversions(
        self, node: ast.expr, culprit: str, method: str, model: str | None
    ) -> Iterator[Repair]:
        named = re.search(rf"{re.escape(culprit)} is ([\w ,]+?)(?:;| and )", self._message.text)
        held = named or re.search(r" is ([\w ,]+);", self._message.text)
        # A call that already brings the wanted dtype is not changed by the conversion.
        harmless = set() if model else {name_dtypes(frozenset({ALIASES.get(method, method)}))}
        operands = list(_operands(node))
        models = [each for each in operands if type(each) is ast.Name and self._ways(each)]
        for operand in operands:
            if held and self._dtype_names(operand) - harmless == {held[1]}:
                others = (f"{each.id}.dtype" for each in models if each is not operand)
                for argument in others if model else ("",):
                    yield self._converted(operand, f".{method}({argument})")

    def _inversions(self, node: ast.expr) -> Iterator[Repair]:
        match node:
            case ast.BinOp(ast.Constant(1 as one), ast.Sub(), mask) if type(one) is not bool:
                if self._dtype_names(mask) != {"Bool"}:
                    return
                if type(one) is int:
                    code = f"~{self._primary(mask)}"
                    yield Repair("Invert the mask with `~`", self._place(node), code)
                else:
                    yield self._converted(mask, ".float()")

    def _stackings(self, node: ast.expr) -> Iterator[Repair]:
        """If some real run joins tensors of a higher rank here, `stack` would change its result."""
        works = any(way.is_reached and (way.dtypes or way.shape) for way in self._ways(node))
        match node:
            case ast.Call(ast.Attribute(owner, name) as callee) if name in _JOINING_NAMES:
                if not works:
                    code = f"{self._primary(owner)}.stack"
                    yield Repair(f"Use `stack` in place of `{name}`", self._place(callee), code)

    def _converted(self, operand: ast.expr, call: str) -> Repair:
        subject = f"`{operand.id}`" if type(operand) is ast.Name else "the tensor"
        code = self._primary(operand) + call
        return Repair(f"Convert {subject} with `{call}`", self._place(operand), code)

    def _dtype_names(self, node: ast.expr) -> set[str]:
        return {
            name_dtypes(frozenset(way.dtypes)) if way.dtypes else "?" for way in self._ways(node)
        }

    def _ways(self, node: ast.expr) -> list[Observation]:
        return [each.facts for each in most_telling(self._sightings.get(self._place(node), []))]

    def _primary(self, node: ast.expr) -> str:
        code = code_at(self._lines, self._place(node))
        return code if isinstance(node, _PRIMARIES) and "\n" not in code else f"({code})"

    def _place(self, node: ast.expr) -> Place:
        return place_of(Site(self._file, node))


def _operands(node: ast.expr) -> Iterator[ast.expr]:
    """Never a tensor that the op writes to, since a conversion would have it write to a copy."""
    match node:
        case ast.Call(callee, arguments, keywords):
            name = getattr(callee, "attr", None) or getattr(callee, "id", "")
            given = [callee.value, *arguments] if type(callee) is ast.Attribute else arguments
            if name.endswith("_") or any(each.arg == "inplace" for each in keywords):
                is_method = type(callee) is ast.Attribute and not _is_torch(callee.value)
                given = arguments if is_method else arguments[1:]
            yield from given
            yield from (each.value for each in keywords if each.arg != "out")
        case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]):
            yield from (left, right)
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.Subscript(_, index):
            yield from index.elts if type(index) is ast.Tuple else (index,)


def _is_torch(node: ast.expr) -> bool:
    return ast.unparse(node).rpartition(".")[2] in ("torch", "th", "F", "functional", "init")
