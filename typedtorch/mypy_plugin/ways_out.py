"""What `numpy()` and `tolist()` give, before a fact adds the dtype."""

from mypy.plugin import MethodContext
from mypy.types import Type, UnionType

from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.tensor_types import ANY, NDARRAY, TENSOR, TypeBuilder
from typedtorch.mypy_plugin.variables import is_open


def _array(types: TypeBuilder, ctx: MethodContext) -> Type:
    """The stubs leave NumPy out, so that mypy loads it only for the files that need it."""
    return types.instance(NDARRAY) if types.find_class(NDARRAY) else ctx.default_return_type


def _list(types: TypeBuilder, ctx: MethodContext) -> Type:
    """A 0-dim tensor gives a number."""
    receiver = getattr(getattr(ctx.context, "callee", None), "expr", None)
    is_unchecked = receiver and is_open(Checker(ctx.api), receiver)
    return ANY if is_unchecked else UnionType([ctx.default_return_type, ANY])


HOOKS = {f"{TENSOR}.numpy": _array, f"{TENSOR}.tolist": _list}
