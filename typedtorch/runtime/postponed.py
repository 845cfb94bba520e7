"""Evaluates quoted and postponed annotations, parts of which may exist only for type checkers."""

from __future__ import annotations

import ast
import types
from typing import Any, Final, Union

from typing_extensions import Unpack

from typedtorch.dtypes import LEGACY_CLASSES
from typedtorch.runtime import markers, tensor_types

# Without these names, a check would quietly be weaker than its annotation.
_ESSENTIAL_NAMES: Final = frozenset(
    {*vars(markers)["__all__"], *LEGACY_CLASSES, *(c.__name__ for c in tensor_types.TENSOR_CLASSES)}
)


def evaluate(source: str, scope: dict[str, Any]) -> object:
    """The annotation that `source` spells. What it names outside `scope` becomes `Any`."""
    try:
        # In brackets, it may span lines or start with a star.
        parsed: Any = ast.parse(f"[{source}]", mode="eval").body
        (node,) = parsed.elts
    except (SyntaxError, ValueError):  # Prose in place of a type.
        return Any
    return _evaluate(node, scope)


def _evaluate(node: ast.expr, scope: dict[str, Any]) -> Any:
    match node:
        case ast.BinOp(left, ast.BitOr(), right):
            return Union[_evaluate(left, scope), _evaluate(right, scope)]  # noqa: UP007
        case ast.Tuple(items):
            return tuple(_evaluate(item, scope) for item in items)
        case ast.List(items):
            return [_evaluate(item, scope) for item in items]
        case ast.Starred(value):
            return Unpack[_evaluate(value, scope)]
        case ast.Subscript(value, index):
            return _subscript(_evaluate(value, scope), _evaluate(index, scope))
    try:
        return eval(ast.unparse(node), scope)
    except (NameError, AttributeError) as error:
        source = ast.unparse(node)
        if source.rpartition(".")[2] in _ESSENTIAL_NAMES:
            raise NameError(
                f"cannot check an annotation that uses {source}, which is not defined at run "
                "time: import it outside `if TYPE_CHECKING:`"
            ) from error
        return Any


def _subscript(origin: Any, arguments: object) -> object:
    if origin is Any:
        return Any
    if tensor_types.is_class(origin) and not hasattr(origin, "__class_getitem__"):
        # Generic in stubs only, as `torch.dtype` is.
        return types.GenericAlias(origin, arguments)
    return origin[arguments]
