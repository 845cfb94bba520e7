"""A source file, with the facts about it that a look at its text gives more cheaply than a walk."""

import ast
import re
from bisect import bisect_left
from functools import cached_property
from typing import Final, cast

from typedtorch.analysis.project.sources import Source
from typedtorch.analysis.values.objects import FunctionNode

_CHANGING_METHODS: Final = (
    r"append|appendleft|extend|insert|pop|popleft|remove|clear|update|setdefault|add|add_module"
    r"|(?:un)?squeeze_|resize_|t_|transpose_|set_"
)
_CHANGING_CALL: Final = re.compile(rf"\.(?:{_CHANGING_METHODS})\(")
_TARGETS: Final = re.compile(r"\n[ \t]+([\w(*][^=#\n.\[]*[.\[][^=#\n]*)(?<![<>!])=(?!=)")
_LAST_NAME: Final = re.compile(r"(\.?)(\w+)(?:\[.*\])?$")
_INDEX_OR_CALL: Final = re.compile(r"\[[^\[\]]*\]|\w\(.*")
_TARGET_ATTRIBUTE: Final = re.compile(r"\.(\w+)")
_TARGET_OWNER: Final = re.compile(r"(?<![\w.])(\w+)[.\[]")
_NAMED_BY_TEXT: Final = re.compile(r"(?:register_\w+|setattr)\((?:\w+,)?\s*[\"'](\w+)")
_WORD: Final = re.compile(r"\w+")
_GLOBAL: Final = re.compile(r"(?:global|nonlocal) ([\w, ]+)")
_RAISES_ARGUMENTS: Final = re.compile(r"aises\w*\((?=([^()]*))")
_LATER_ARGUMENT: Final = re.compile(r",\s*(\w+)")


class Code:
    def __init__(self, source: Source, is_installed: bool) -> None:
        self.file = source.path
        self.text = source.text
        self.tree = source.tree
        self.is_installed = is_installed
        self._generators: dict[ast.AST, bool] = {}
        self._changed: dict[ast.AST, tuple[frozenset[str], frozenset[str]]] = {}

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def discard(self) -> None:
        """Frees the syntax tree at once, though cycles among its values still refer to it."""
        for node in self.tree.body:
            for each in node.body if isinstance(node, ast.ClassDef) else (node,):
                if isinstance(each, ast.FunctionDef):
                    each.body = []
        self.tree.body = []
        vars(self).pop("lines", None)

    @cached_property
    def uses_torch(self) -> bool:
        return "torch" in self.text

    @cached_property
    def uses_tables(self) -> bool:
        return "pandas" in self.text or "polars" in self.text

    @cached_property
    def uses_typedtorch(self) -> bool:
        """Whether its `torch` or its `checkpoint` may be typedtorch's."""
        return re.search(r"typedtorch(?: as|\.utils| import.*\butils)", self.text) is not None

    @cached_property
    def adds_hooks(self) -> bool:
        return "register_forward_" in self.text

    @cached_property
    def mentions_cuda(self) -> bool:
        return "cuda" in self.text

    @cached_property
    def expected_to_raise(self) -> frozenset[str]:
        """The names that it hands to `assertRaises` or to `pytest.raises`."""
        calls = _RAISES_ARGUMENTS.findall(self.text)
        return frozenset(name for each in calls for name in _LATER_ARGUMENT.findall(each))

    def text_of(self, node: ast.AST) -> str:
        """The whole lines that the node lies on."""
        first, last = getattr(node, "lineno", 1), getattr(node, "end_lineno", None)
        return "\n".join(self.lines[first - 1 : last])

    def text_of_code(self, function: FunctionNode) -> str:
        """The function's lines without its docstring."""
        first = function if isinstance(function, ast.Lambda) else function.body[0]
        if type(first) is not ast.Expr or type(first.value) is not ast.Constant:
            return self.text_of(function)
        signature = self.lines[function.lineno - 1 : first.lineno]
        return "\n".join(signature + self.lines[(first.end_lineno or 1) - 1 : function.end_lineno])

    @cached_property
    def _yield_lines(self) -> list[int]:
        if "yield" not in self.text:
            return []
        return [number for number, line in enumerate(self.lines, 1) if "yield" in line]

    def is_generator(self, function: ast.stmt | ast.expr) -> bool:
        lines = self._yield_lines
        at = bisect_left(lines, function.lineno)
        if at == len(lines) or lines[at] > (function.end_lineno or 0):
            return False
        if function not in self._generators:
            self._generators[function] = _yields(function)
        return self._generators[function]

    def changes_in(self, function: FunctionNode) -> tuple[frozenset[str], frozenset[str]]:
        """The outer variables that the function may rebind, and those that it may change."""
        if function not in self._changed:
            text = self.text_of_code(function)
            changed: set[str] = set()
            _find_changes(text, set(), changed)
            signature = function.args
            changed.difference_update(each.arg for each in signature.args + signature.kwonlyargs)
            self._changed[function] = frozenset(_outer_names(text)), frozenset(changed)
        return self._changed[function]

    def helpers_of(self, function: FunctionNode) -> frozenset[str]:
        """The functions of the top level that it names, and that may rebind variables."""
        if not self._rebinding_functions:
            return self._rebinding_functions
        return self._rebinding_functions.intersection(_WORD.findall(self.text_of_code(function)))

    @cached_property
    def _rebinding_functions(self) -> frozenset[str]:
        nodes = self.tree.body if self.rebound_globals else ()
        functions = (node for node in nodes if isinstance(node, ast.FunctionDef))
        return frozenset(node.name for node in functions if self.changes_in(node)[0])

    @property
    def changing_attributes(self) -> frozenset[str]:
        """The attributes that some function other than a constructor may set or change."""
        return self._changes[0]

    @cached_property
    def rebound_globals(self) -> frozenset[str]:
        return frozenset(_outer_names(self.text))

    @property
    def changing_globals(self) -> frozenset[str]:
        """The variables of the module that some function may set or change."""
        return self._changes[1]

    @cached_property
    def _changes(self) -> tuple[frozenset[str], frozenset[str]]:
        """It may name too many, which only loses facts."""
        attributes: set[str] = set()
        variables: set[str] = set()
        for node in self.tree.body:
            for function in node.body if isinstance(node, ast.ClassDef) else (node,):
                if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef | ast.If):
                    is_constructor = getattr(function, "name", "") == "__init__"
                    is_if = isinstance(function, ast.If)
                    text = (
                        self.text_of(function)
                        if is_if
                        else self.text_of_code(cast(FunctionNode, function))
                    )
                    _find_changes(text, set() if is_constructor else attributes, variables)
        return frozenset(attributes), frozenset(variables)


def _find_changes(text: str, attributes: set[str], variables: set[str]) -> None:
    for targets in _TARGETS.findall(text):
        variables.update(_TARGET_OWNER.findall(targets))
        attributes.update(_TARGET_ATTRIBUTE.findall(_INDEX_OR_CALL.sub("", targets)))
    for call in _CHANGING_CALL.finditer(text):
        if receiver := _LAST_NAME.search(text, text.rfind(" ", 0, call.start()), call.start()):
            (attributes if receiver[1] else variables).add(receiver[2])
    if "register_" in text or "setattr" in text:
        attributes.update(_NAMED_BY_TEXT.findall(text))
    variables.update(_outer_names(text))


def _outer_names(text: str) -> list[str]:
    if "global " not in text and "nonlocal " not in text:
        return []
    return " ".join(_GLOBAL.findall(text)).replace(",", " ").split()


def _yields(function: ast.AST) -> bool:
    pending = list(ast.iter_child_nodes(function))
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            pending += ast.iter_child_nodes(node)
    return False
