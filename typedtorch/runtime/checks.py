"""`expect` and `has_dtype`: checked ways from an unknown value to a known type."""

from __future__ import annotations

import functools
import types
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Final, TypeGuard, overload

import torch
from torch.fx.proxy import Proxy, TraceError
from typing_extensions import TypeVar

from typedtorch.runtime import tensor_types
from typedtorch.runtime.matcher_builder import MatcherBuilder
from typedtorch.runtime.torch_internals.annotations import never_compile_alone, run_while_compiling

if TYPE_CHECKING:
    from torch import Tensor
    from typing_extensions import TypeForm

    from typedtorch.runtime.markers import DType

# A mypy that does not know `TypeForm` would infer `Never`, and skip the code after the call.
_T = TypeVar("_T", default=Any)
_D = TypeVar("_D", bound="DType", default=Any)
_Shape = TypeVar("_Shape", bound=tuple[int, ...], default=Any)

# torch.compile can trace a matcher that it finds in a module, but not one that it is handed.
_MATCHERS: Final = types.ModuleType(f"{__name__}.matchers")


@never_compile_alone
def expect(value: object, expected: TypeForm[_T], /) -> _T:
    """Return `value` itself, with the static type `expected`, once it is seen to have that type.

    `expected` is made of tensors, bools, ints, floats, strings, None, classes, and unions, tuples,
    lists and dicts of them. Otherwise raises a `TypeError` that gives the path of the first
    difference, such as `value[1]["ids"]: expected Int64, got Float32`.
    """
    mismatch = getattr(_MATCHERS, _typedtorch_matcher_name(expected)).mismatch(value, {})
    if mismatch is not None:
        raise TypeError(f"value{mismatch}")
    return value  # type: ignore[return-value]


@run_while_compiling
def _typedtorch_matcher_name(expected: object) -> str:
    if not isinstance(expected, Hashable):
        raise TypeError(f"expect needs a type, such as list[Tensor[Float32]], got {expected!r}")
    return _register_matcher(expected)


@functools.cache
def _register_matcher(expected: object) -> str:
    matcher = MatcherBuilder().build(expected)
    name = f"matcher_{id(matcher)}"
    setattr(_MATCHERS, name, matcher)
    return name


# mypy does not read `Float | Int` as a type where the parameter is `TypeForm[_D] | dtype[_D]`,
# and ty rejects `torch.float32` if it meets `TypeForm` first.
@overload
def has_dtype(
    value: Tensor[Any, _Shape] | None, dtype: torch.dtype[_D], /
) -> TypeGuard[Tensor[_D, _Shape]]: ...
@overload
def has_dtype(
    value: Tensor[Any, _Shape] | None, dtype: TypeForm[_D], /
) -> TypeGuard[Tensor[_D, _Shape]]: ...
@overload
def has_dtype(value: object, dtype: torch.dtype[_D], /) -> TypeGuard[Tensor[_D]]: ...
@overload
def has_dtype(value: object, dtype: TypeForm[_D], /) -> TypeGuard[Tensor[_D]]: ...
@never_compile_alone
def has_dtype(value: object, dtype: object, /) -> bool:
    """Whether `value` is a tensor of this dtype: `Float32`, `Float`, a union, or `torch.float32`.

    Type checkers narrow `value` where this is true.
    """
    if isinstance(value, torch.Tensor):
        return _typedtorch_admits(dtype, value.dtype)
    if isinstance(value, Proxy):
        raise TraceError("has_dtype cannot answer while torch.fx traces: dtypes are not known yet")
    return False


@run_while_compiling
def _typedtorch_admits(expected: object, actual: torch.dtype) -> bool:
    if isinstance(expected, torch.dtype):
        return actual == expected
    return actual in tensor_types.admitted_dtypes(expected)
