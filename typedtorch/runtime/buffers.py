"""`from_blob`: a tensor over the memory of any buffer."""

# NumPy's widths subclass each other but are invariant, so its overloads only seem to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

import ctypes
import math
import operator
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Final, TypeAlias, TypeVar, overload

import torch

from typedtorch.runtime.tensor_types import TORCH_DTYPES
from typedtorch.runtime.torch_internals.annotations import never_compile_alone

if TYPE_CHECKING:
    from array import array
    from mmap import mmap

    import numpy as np
    from numpy.typing import NDArray
    from torch import Tensor
    from torch._typedtorch import Slack, SomeFloat, SomeInt
    from typing_extensions import Buffer, Never

    from typedtorch.runtime.markers import (
        Bool,
        Complex64,
        Complex128,
        DType,
        Float16,
        Float32,
        Float64,
        Int8,
        Int16,
        Int32,
        Int64,
        UInt8,
        UInt16,
        UInt32,
        UInt64,
    )

    _D = TypeVar("_D", bound=DType)
    _Result: TypeAlias = Tensor[_D] | Slack
    _Shape: TypeAlias = Sequence[int] | int | None
    # NumPy declares its arrays to be buffers only from Python 3.12 on.
    _Buffer: TypeAlias = Buffer | NDArray[Any] | np.generic
    # Only a type such as `np.floating[Any]` fits this.
    _Unsized: TypeAlias = (
        np.floating[Never]
        | np.signedinteger[Never]
        | np.unsignedinteger[Never]
        | np.complexfloating[Never, Never]
    )

# The start of a dtype's name for each format of the `struct` module. Widths vary by platform.
_KINDS: Final = {
    **dict.fromkeys("bhilqn", "int"),
    **dict.fromkeys("BHILQNc", "uint"),
    **dict.fromkeys("efd", "float"),
    **dict.fromkeys(("Zf", "Zd", "F", "D"), "complex"),
}
_BYTE_ORDERS: Final = {"<": "little", ">": "big", "!": "big"}


# Given an unknown argument, some checkers take the first overload that fits. So each group
# starts with one that promises nothing. `| Any` keeps a checker from merging `SomeFloat` into
# `Float32`, of which it is a subclass.
@overload
def from_blob(data: _Buffer, shape: _Shape = None, *, dtype: torch.dtype[_D]) -> _Result[_D]: ...
@overload
def from_blob(
    data: array[str] | memoryview[Any], shape: _Shape = None, *, dtype: None = None
) -> Tensor: ...
@overload
def from_blob(
    data: array[float], shape: _Shape = None, *, dtype: None = None
) -> _Result[SomeFloat | Any]: ...
@overload
def from_blob(
    data: array[int], shape: _Shape = None, *, dtype: None = None
) -> _Result[SomeInt | Any]: ...
@overload
def from_blob(
    data: bytes | bytearray | mmap, shape: _Shape = None, *, dtype: None = None
) -> _Result[UInt8]: ...
@overload
def from_blob(data: NDArray[_Unsized], shape: _Shape = None, *, dtype: None = None) -> Tensor: ...
@overload
def from_blob(
    data: NDArray[np.bool_], shape: _Shape = None, *, dtype: None = None
) -> _Result[Bool]: ...
@overload
def from_blob(
    data: NDArray[np.uint8], shape: _Shape = None, *, dtype: None = None
) -> _Result[UInt8]: ...
@overload
def from_blob(
    data: NDArray[np.uint16], shape: _Shape = None, *, dtype: None = None
) -> _Result[UInt16]: ...
@overload
def from_blob(
    data: NDArray[np.uint32], shape: _Shape = None, *, dtype: None = None
) -> _Result[UInt32]: ...
@overload
def from_blob(
    data: NDArray[np.uint64], shape: _Shape = None, *, dtype: None = None
) -> _Result[UInt64]: ...
@overload
def from_blob(
    data: NDArray[np.int8], shape: _Shape = None, *, dtype: None = None
) -> _Result[Int8]: ...
@overload
def from_blob(
    data: NDArray[np.int16], shape: _Shape = None, *, dtype: None = None
) -> _Result[Int16]: ...
@overload
def from_blob(
    data: NDArray[np.int32], shape: _Shape = None, *, dtype: None = None
) -> _Result[Int32]: ...
@overload
def from_blob(
    data: NDArray[np.int64], shape: _Shape = None, *, dtype: None = None
) -> _Result[Int64]: ...
@overload
def from_blob(
    data: NDArray[np.float16], shape: _Shape = None, *, dtype: None = None
) -> _Result[Float16]: ...
@overload
def from_blob(
    data: NDArray[np.float32], shape: _Shape = None, *, dtype: None = None
) -> _Result[Float32]: ...
@overload
def from_blob(
    data: NDArray[np.float64], shape: _Shape = None, *, dtype: None = None
) -> _Result[Float64]: ...
@overload
def from_blob(
    data: NDArray[np.complex64], shape: _Shape = None, *, dtype: None = None
) -> _Result[Complex64]: ...
@overload
def from_blob(
    data: NDArray[np.complex128], shape: _Shape = None, *, dtype: None = None
) -> _Result[Complex128]: ...
@overload
def from_blob(data: _Buffer, shape: _Shape = None, *, dtype: None = None) -> Tensor: ...
@never_compile_alone
def from_blob(data: Any, shape: _Shape = None, *, dtype: torch.dtype | None = None) -> Tensor:
    """A CPU tensor that shares the memory of `data` and keeps it alive. Read-only data is copied.

    The dtype follows the buffer's format; an explicit `dtype` reinterprets the bytes and converts
    nothing. `shape` defaults to the buffer's own, and one of its sizes may be -1.
    """
    view = _view(data)
    own_dtype = _own_dtype(view)
    if dtype is None:
        dtype = own_dtype
    elif not isinstance(dtype, torch.dtype):
        raise TypeError(
            f"from_blob: dtype must be a torch.dtype such as torch.float32, got {dtype!r}"
        )
    elif str(dtype).startswith("torch.q"):
        raise TypeError(f"from_blob: a buffer holds no scale for the quantized dtype {dtype}")
    count, remainder = divmod(view.nbytes, dtype.itemsize)
    if remainder:
        raise ValueError(
            f"from_blob: size mismatch: the buffer has {view.nbytes} bytes, not a multiple "
            f"of the {dtype.itemsize} bytes of {dtype}"
        )
    if shape is None:
        shape = view.shape if dtype.itemsize == view.itemsize else None
    sizes = _sizes(count if shape is None else shape, count, dtype)
    if count == 0:
        return torch.empty(sizes, dtype=dtype, device="cpu")
    if view.readonly:
        view = memoryview(bytearray(view))
    _require_alignment(view, dtype)
    # The tensor holds the view, which also stops a `bytearray` from moving its memory.
    return torch.frombuffer(view, dtype=dtype).view(sizes)


def _view(data: Any) -> memoryview:
    try:
        view = memoryview(data)
    except TypeError:
        raise TypeError(
            "from_blob: data must be a buffer, such as a bytearray, an array.array or a NumPy "
            f"array; got {type(data).__name__}"
        ) from None
    if view.nbytes and not view.c_contiguous:
        raise ValueError(
            f"from_blob: the buffer is not contiguous in row-major order (shape {view.shape}, "
            f"strides {view.strides}): copy it first, as numpy.ascontiguousarray does"
        )
    byte_order = _BYTE_ORDERS.get(view.format[0], sys.byteorder)
    if byte_order != sys.byteorder and view.itemsize > 1:
        raise ValueError(
            f"from_blob: the buffer's byte order is {byte_order}-endian (format {view.format!r}), "
            f"and this machine's is {sys.byteorder}-endian: swap the bytes first"
        )
    return view


def _own_dtype(view: memoryview) -> torch.dtype:
    code = view.format.lstrip("@=<>!^")
    name = "bool" if code == "?" else f"{_KINDS.get(code)}{8 * view.itemsize}"
    if name not in TORCH_DTYPES:
        raise TypeError(f"from_blob: torch has no dtype for the buffer's format {view.format!r}")
    return TORCH_DTYPES[name]


def _sizes(shape: Sequence[int] | int, count: int, dtype: torch.dtype) -> list[int]:
    try:
        sizes = [operator.index(s) for s in (shape if isinstance(shape, Sequence) else [shape])]
    except TypeError:
        raise TypeError(f"from_blob: shape must be a sequence of ints, got {shape!r}") from None
    if sizes.count(-1) > 1 or min(sizes, default=0) < -1:
        raise ValueError(f"from_blob: shape {shape} may have one -1 and no other negative size")
    given = math.prod(size for size in sizes if size != -1)
    sizes = [count // max(given, 1) if size == -1 else size for size in sizes]
    if math.prod(sizes) != count:
        raise ValueError(
            f"from_blob: size mismatch: shape {shape} does not fit the buffer's {count} elements "
            f"of {dtype}"
        )
    return sizes


def _require_alignment(view: memoryview, dtype: torch.dtype) -> None:
    alignment = dtype.itemsize // 2 if dtype.is_complex else dtype.itemsize
    if ctypes.addressof(ctypes.c_char.from_buffer(view)) % alignment:
        raise ValueError(
            f"from_blob: the buffer is not aligned to the {alignment} bytes that {dtype} needs: "
            "pass bytes(data) to have it copied"
        )
