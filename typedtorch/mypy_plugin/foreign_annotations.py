"""Reads the annotations that projects already have: `torch.LongTensor`, and jaxtyping's."""

import re
from typing import Final

from mypy.nodes import ImportFrom, MypyFile
from mypy.plugin import AnalyzeTypeContext
from mypy.types import Instance, RawExpressionType, Type, UnboundType, UnionType, get_proper_type

from typedtorch.dtypes import FAMILIES, LEGACY_CLASSES, MARKERS
from typedtorch.mypy_plugin.internals import Build, is_whole_alias_target
from typedtorch.mypy_plugin.tensor_types import ANY, TENSOR, TypeBuilder, has_markers

ANNOTATED: Final = ("typing.Annotated", "typing_extensions.Annotated")
_VARIADIC: Final = re.compile(r"\.\.\.|(^|\s)[#?_]*\*")

# jaxtyping's names, each with the markers that it admits.
_JAXTYPING: Final[dict[str, tuple[str, ...]]] = {
    **{marker: (marker,) for marker in (*MARKERS.values(), *FAMILIES)},
    "UInt": ("UInt8", "UInt16", "UInt32", "UInt64"),
    "Integer": ("Int",),
    "Real": ("Int", "Float"),
    "Inexact": ("Float", "Complex"),
    "Num": ("Int", "Float", "Complex"),
    "Shaped": (),
}


def read_legacy_class(types: TypeBuilder, name: str, ctx: AnalyzeTypeContext) -> Type | None:
    # `Long = torch.LongTensor` has to stay a class that can be called.
    if is_whole_alias_target(ctx.api) or not types.find_class(TENSOR):
        return None
    # Hugging Face code writes `FloatTensor` for a float of any width.
    marker = "Float" if name == "FloatTensor" else MARKERS[LEGACY_CLASSES[name]]
    return types.instance(TENSOR, types.marker(marker), ANY)


def read_jaxtyping(types: TypeBuilder, build: Build, ctx: AnalyzeTypeContext) -> Type | None:
    """To a checker, `Float[Tensor, "batch dim"]` is `Annotated` under another name."""
    markers = _JAXTYPING.get(_name_in_jaxtyping(build.module_being_analyzed, ctx))
    if markers is None or len(ctx.type.args) != 2:
        return None
    array, axes = ctx.type.args
    tensor = get_proper_type(ctx.api.analyze_type(array))
    if not isinstance(tensor, Instance) or tensor.type.fullname != TENSOR:
        return None
    dtypes = [types.marker(marker) for marker in markers]
    # In a nested annotation, the inner one's axes come on top.
    is_nested = (isinstance(array, UnboundType) and bool(array.args)) or has_markers(tensor)
    shape = ANY if is_nested else types.shape(_rank(axes))
    return tensor.copy_modified(args=[UnionType.make_union(dtypes) if dtypes else ANY, shape])


def _name_in_jaxtyping(module: MypyFile, ctx: AnalyzeTypeContext) -> str:
    name = ctx.type.name.rpartition(".")[2]
    for statement in module.imports:
        if isinstance(statement, ImportFrom) and statement.id == "jaxtyping":
            name = next((original for original, alias in statement.names if alias == name), name)
    return name


def _rank(axes: Type) -> int | None:
    text = getattr(axes, "original_str_expr", None)
    if isinstance(axes, RawExpressionType):
        text = axes.literal_value
    return len(text.split()) if isinstance(text, str) and not _VARIADIC.search(text) else None
