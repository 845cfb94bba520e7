"""The mistakes that can be planted. Each function yields a name and an edit for one node."""

import ast
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Final, TypeAlias

from .sources import Edit, Editor

Mistakes: TypeAlias = Iterator[tuple[str, Edit]]
MistakeFinder: TypeAlias = Callable[[ast.AST, Editor], Mistakes]

TRUE_DIVISION: Final = "// to /"

_OTHER_FAMILY: Final = {
    **{"long": "float", "int": "float", "bool": "long", "float": "long", "double": "long"},
    **{"int64": "float32", "int32": "float32", "uint8": "bool"},
    **{"float32": "int64", "float64": "int64"},
    **{"LongTensor": "FloatTensor", "FloatTensor": "LongTensor", "Tensor": "LongTensor"},
}
_OTHER_WIDTH: Final = {
    **{"long": "int", "float": "double"},
    **{"int64": "int32", "float32": "float64", "bfloat16": "float32"},
    **{"LongTensor": "IntTensor", "FloatTensor": "DoubleTensor", "Tensor": "DoubleTensor"},
}
_CASTS: Final = {"long", "int", "bool", "float", "double", "half", "type", "type_as", "astype"}
_TAKES_DIM: Final = {
    *("sum", "mean", "max", "min", "argmax", "argmin", "softmax", "log_softmax", "cumsum"),
    *("cumprod", "sort", "size", "squeeze", "unsqueeze", "flatten", "norm", "prod", "any", "all"),
}
_LIBRARIES: Final = {"torch", "th", "F", "np", "nn"}
_LAYER: Final = re.compile(r"\w*Linear|linear|Conv\w*\dd|\w+Norm(\dd)?|Embedding|conv\dx\d")
_LAYER_SIZE: Final = re.compile("(in|out)_(channels|features)")


def dtype_mistakes(node: ast.AST, editor: Editor) -> Mistakes:
    match node:
        case ast.Call():
            name = _called(node)
            # Another dtype in these two is not a mistake that people make.
            if name not in ("", "randint", "isinstance"):
                yield from _dropped_dtypes(node, editor)
                yield from _changed_dtypes(node, editor)
            if name in ("argmax", "argmin"):
                yield "values for indices", editor.rename(node.func, name, name.replace("arg", "a"))
        case ast.BinOp(op=ast.FloorDiv()):
            at = editor.source.index(b"//", editor.end(node.left))
            yield TRUE_DIVISION, [(at, at + 2, "/")]
        case ast.UnaryOp(op=ast.Invert()):
            at = editor.start(node)
            yield "~m to 1 - m", [(at, at + 1, "(1 - "), *editor.append(node, ")")]
        case ast.Subscript(ast.Call() as call) if _called(call) in ("max", "min", "topk", "sort"):
            if (index := _integer(node.slice)) in (0, 1):
                yield "values for indices", editor.replace(node.slice, "0" if index else "1")


def _dropped_dtypes(call: ast.Call, editor: Editor) -> Mistakes:
    name = _called(call)
    arguments: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
    converts = name == "to" and any("device" not in ast.unparse(first) for first in arguments[:1])
    if _is_method(call) and (name in _CASTS or converts):
        yield "drop cast", editor.drop_method(call, name)
    elif len(arguments) > 1:
        for keyword in call.keywords:
            if keyword.arg == "dtype":
                yield "drop dtype=", editor.drop_item(arguments, keyword)


def _changed_dtypes(call: ast.Call, editor: Editor) -> Mistakes:
    spellings = [
        argument
        for argument in [*call.args, *(keyword.value for keyword in call.keywords)]
        if isinstance(argument, ast.Attribute) and ast.unparse(argument.value) in _LIBRARIES
    ]
    callee = call.func
    if isinstance(callee, ast.Attribute) and (
        callee.attr in _CASTS or callee.attr.endswith("Tensor")
    ):
        spellings.append(callee)
    for spelling in spellings:
        for mistake, others in ("other family", _OTHER_FAMILY), ("other width", _OTHER_WIDTH):
            if spelling.attr in others:
                yield mistake, editor.rename(spelling, spelling.attr, others[spelling.attr])


def rank_mistakes(node: ast.AST, editor: Editor) -> Mistakes:
    match node:
        case ast.Call():
            name = _called(node)
            if _is_method(node) and name in ("view", "reshape", "flatten"):
                yield "drop view", editor.drop_method(node, name)
            if _is_method(node) and name in ("unsqueeze", "squeeze"):
                yield "drop (un)squeeze", editor.drop_method(node, name)
            if name in ("cat", "stack") and ast.unparse(node.func) != "np.stack":
                other = "cat" if name == "stack" else "stack"
                yield "cat for stack", editor.rename(node.func, name, other)
            if name in _TAKES_DIM and (dim := _literal_dim(node)):
                yield "wrong dim", _next_dim(dim, editor)
        case ast.keyword("keepdim"):
            yield "drop keepdim", editor.replace(node.value, "False")
        case ast.Subscript():
            items = (
                node.slice.elts if isinstance(node.slice, ast.Tuple | ast.List) else [node.slice]
            )
            for item in items:
                if ast.unparse(item) in ("None", "np.newaxis"):
                    edit = editor.drop_item(items, item) if items[1:] else editor.replace(item, ":")
                    yield "drop None", edit


def size_mistakes(node: ast.AST, editor: Editor) -> Mistakes:
    if not isinstance(node, ast.Call):
        return
    for size in _layer_sizes(node):
        yield "layer size", _doubled(size, editor)
    if _is_method(node):
        yield from _layout_mistakes(node, editor)
    if _called(node) == "cat" and (dim := _literal_dim(node)):
        yield "cat dim", editor.replace(dim, "0" if _integer(dim) else "1")


def _layer_sizes(call: ast.Call) -> list[ast.expr]:
    if _LAYER.fullmatch(_called(call)):
        named = [each.value for each in call.keywords if _LAYER_SIZE.fullmatch(each.arg or "")]
        return named or call.args[:2]
    if isinstance(call.func, ast.Name) and call.func.id[0].isupper():  # the program's own layer
        return [argument for argument in call.args[:2] if _integer(argument)]
    return []


def _layout_mistakes(call: ast.Call, editor: Editor) -> Mistakes:
    name = _called(call)
    swaps = [editor.swap(a, b) for a, b in pairwise(call.args) if ast.unparse(a) != ast.unparse(b)]
    if name in ("transpose", "permute", "t"):
        yield "drop transpose", editor.drop_method(call, name)
    if name == "permute":
        yield from (("alter transpose", swap) for swap in swaps)
    if name == "transpose":
        for dim in call.args:
            if _integer(dim) is not None:
                yield "alter transpose", _next_dim(dim, editor)
    is_starred = any(isinstance(argument, ast.Starred) for argument in call.args)
    if name in ("view", "reshape") and swaps and not is_starred:
        doubled = [_doubled(size, editor) for size in call.args if _integer(size) != -1]
        yield from (("alter view", edit) for edit in swaps + doubled)


def device_mistakes(node: ast.AST, editor: Editor) -> Mistakes:
    if not isinstance(node, ast.Call):
        return
    name = _called(node)
    arguments: list[ast.expr | ast.keyword] = [*node.args, *node.keywords]
    devices = [each for each in arguments if re.search("device|cuda", ast.unparse(each))]
    if _is_method(node) and (name == "cuda" or (name == "to" and devices)):
        is_also_cast = name == "to" and re.search(r"dtype|torch\.[fl]", ast.unparse(arguments[-1]))
        if is_also_cast and len(arguments) > 1:
            yield "drop .to(device)", editor.drop_item(arguments, devices[0])
        else:
            yield f"drop .{name}({'device' * (name == 'to')})", editor.drop_method(node, name)
    elif len(arguments) > 1:
        for keyword in node.keywords:
            if keyword.arg == "device":
                yield "drop device=", editor.drop_item(arguments, keyword)


def _called(call: ast.Call) -> str:
    match call.func:
        case ast.Attribute(attr=name) | ast.Name(name):
            return name
    return ""


def _is_method(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Attribute) and ast.unparse(call.func.value) not in _LIBRARIES


def _integer(node: ast.expr) -> int | None:
    text = ast.unparse(node)
    return int(text) if re.fullmatch(r"-?\d+", text) else None


def _literal_dim(call: ast.Call) -> ast.expr | None:
    named = [keyword.value for keyword in call.keywords if keyword.arg == "dim"]
    given = named or call.args[0 if _is_method(call) else 1 :]
    return given[0] if given and _integer(given[0]) is not None else None


def _next_dim(literal: ast.expr, editor: Editor) -> Edit:
    dim = int(ast.unparse(literal))
    return editor.replace(literal, str(dim + 1 if dim >= 0 else dim - 1))


def _doubled(size: ast.expr, editor: Editor) -> Edit:
    return editor.prepend(size, "2 * (") + editor.append(size, ")")
