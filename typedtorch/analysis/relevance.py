"""Which files are run as programs, and which functions may have anything to do with tensors."""

import ast
import builtins
import os
import re
from collections.abc import Iterable
from typing import Final

from typedtorch.analysis.interpreter.code import Code
from typedtorch.analysis.values.objects import Function

_MAIN_GUARD: Final = re.compile(r"^if .*__main__", re.MULTILINE)
_TEST_FILE: Final = re.compile(r"test_.*|.*_tests?\.py|tests?\.py")
# Without one of these, a function on its own has no source of tensors but the functions it calls.
_FIXED_WORDS: Final = re.compile(
    r"torch\.|Tensor|reveal_type|assert_type|self\.\w+[(\[]|in self\."
    r"|\.(?:float|long|int|half|double|bool|byte|to|type|view|permute|unsqueeze)\("
)
_FAILING_MARK: Final = re.compile(r"(?:[\w.]+\.)?(?:skip|xfail|expectedFailure)\b")
_SETTING_UP: Final = re.compile(
    r"(?i)^[^(]*(?:register|deprecat|log|warn|check|require|append|extend|update|set|add|wrap|init)"
)
_TORCH_CALL: Final = re.compile(r"torch\.(?:rand\w*|zeros|ones|arange|from_numpy|tensor)\(")
_PLACING: Final = re.compile(r"\.cuda\(|\.to\([\w.]*device\)|DataLoader\(|DataParallel\(")
_STAYING: Final = re.compile(
    r"torch\.(?:zeros|ones|full|empty|eye|arange|linspace|rand|randn|randint|randperm|tensor"
    r"|from_numpy|\w*Tensor|\w+_window)\(|\.numpy\(\)|pack_padded_sequence\("
)
_MOVED: Final = re.compile(r"device|\.c[up][du]|\.to\(|\.type_as\(|Parameter\(|_buffer\(")
_CALLED: Final = re.compile(r"(?<![\w.])(\w+)\(")
_RECEIVER: Final = re.compile(r"(\w+)\.\w+\(")
_WORD: Final = re.compile(r"\w+")
_TORCH_IMPORT: Final = re.compile(
    r"^[ \t]*(?:from (?:typed)?torch\S* import (\([^)]*|.*)|import (?:typed)?torch\S* as (\w+))",
    re.MULTILINE,
)


def is_test_file(file: str) -> bool:
    return _TEST_FILE.fullmatch(os.path.basename(file)) is not None


def is_test(function: Function) -> bool:
    return function.name.startswith("test") and is_test_file(function.code.file)


def is_expected_to_fail(function: Function) -> bool:
    """A test that is always skipped mostly shows a known failure too."""
    marks = map(ast.unparse, getattr(function.node, "decorator_list", ()))
    is_marked = function.name.startswith("test") and any(map(_FAILING_MARK.match, marks))
    return is_marked or function.name in function.code.expected_to_raise


def has_main_guard(code: Code) -> bool:
    return "__main__" in code.text and _MAIN_GUARD.search(code.text) is not None


def sets_up_run(function: Function) -> bool:
    """Whether it makes a loader or moves something to a device."""
    text = function.code.text_of_code(function.node)
    return function.name.startswith("main") or _PLACING.search(text) is not None


def names_gpu(function: Function, variables: Iterable[str]) -> bool:
    """`variables` are those of the module that hold a GPU."""
    if not function.code.mentions_cuda:
        return False
    text = function.code.text_of_code(function.node)
    return any(word in text for word in (".cuda(", '"cuda', "'cuda", *variables))


def trains(code: Code) -> bool:
    return ".backward(" in code.text or "DataLoader(" in code.text


def may_stay_on_cpu(text: str) -> bool:
    """Whether a line makes or needs a tensor on the CPU, and says nothing of a device."""
    lines = (
        text[text.rfind("\n", 0, match.start()) + 1 : text.find("\n", match.end())]
        for match in _STAYING.finditer(text)
    )
    return not all(map(_MOVED.search, lines))


def does_work(code: Code) -> bool:
    """Whether a module of a package does more than define things."""
    if has_main_guard(code) or is_test_file(code.file) or code.file.endswith("__main__.py"):
        return True
    made: set[str] = set()
    for node in code.tree.body:
        if isinstance(node, ast.For | ast.While | ast.With) and _runs_code(
            code.text_of(node), made
        ):
            return True
        if not isinstance(node, ast.Assign | ast.Expr) or type(node.value) is ast.Constant:
            continue
        if type(node) is ast.Expr and not _SETTING_UP.search(code.lines[node.lineno - 1]):
            return True
        text = code.text_of(node)
        if _TORCH_CALL.search(text) or not made.isdisjoint(_CALLED.findall(text)):
            return True
        if type(node.value) is ast.Call:
            made.update(getattr(target, "id", "") for target in getattr(node, "targets", ()))
    return False


def _runs_code(text: str, made: set[str]) -> bool:
    """Whether a block does more than fill a table with the help of built-in functions."""
    called = set(_CALLED.findall(text)) - {"copy", "deepcopy"}
    is_calling = any(name == "print" or not hasattr(builtins, name) for name in called)
    return is_calling or "torch." in text or not made.isdisjoint(_RECEIVER.findall(text))


class TensorWords:
    """Finds the words by which a file's functions may come by tensors."""

    def __init__(self, code: Code, variables: Iterable[str]) -> None:
        """`variables` are those of the module that hold tensors, modules or annotations."""
        imported = " ".join(map(" ".join, _TORCH_IMPORT.findall(code.text)))
        self._has_star = "*" in imported
        self._names = frozenset((*_WORD.findall(imported), *variables))
        self._code = code

    def occur_in(self, function: Function) -> bool:
        text = self._code.text_of_code(function.node)
        if self._has_star or _FIXED_WORDS.search(text) or (function.is_method and "self(" in text):
            return True
        return not self._names.isdisjoint(_WORD.findall(text))
