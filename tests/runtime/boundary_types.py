"""What every type checker must infer for the checked boundaries. Checked, never run."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from mmap import mmap
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from typing_extensions import assert_type

from typedtorch import (
    Bits8,
    Bool,
    Complex64,
    DType,
    Float,
    Float16,
    Float32,
    Int,
    Int8,
    Int64,
    Rank1,
    Rank2,
    Tensor,
    UInt8,
    checked,
    expect,
    from_blob,
    has_dtype,
)

D = TypeVar("D", bound=DType)


def expect_gives_its_type(value: object, unknown: Any) -> None:
    assert_type(expect(value, Tensor[Float32]), Tensor[Float32])
    assert_type(expect(unknown, Tensor[Float, Rank2]), Tensor[Float, Rank2])
    assert_type(expect(value, Tensor[Int64] | None), Tensor[Int64] | None)
    assert_type(expect(value, dict[int, list[float]]), dict[int, list[float]])
    assert_type(
        expect(value, tuple[Tensor[Float32], dict[str, Tensor[Int64]] | None]),
        tuple[Tensor[Float32], dict[str, Tensor[Int64]] | None],
    )


def has_dtype_narrows(
    x: Tensor[DType, Rank2], bare: Tensor, maybe: Tensor[Float, Rank1] | None, thing: object
) -> None:
    if has_dtype(x, Float):
        assert_type(x, Tensor[Float, Rank2])
    else:
        # An error shows that the branch counts as reachable.
        x.no_such_method()  # refused
    if has_dtype(bare, Float):
        assert_type(bare, Tensor[Float])
    else:
        bare.no_such_method()  # refused
    if has_dtype(maybe, Float32):
        assert_type(maybe, Tensor[Float32, Rank1])
    if has_dtype(thing, Int):
        assert_type(thing, Tensor[Int])


def has_dtype_takes_a_union(x: Tensor[DType, Rank2]) -> None:
    if has_dtype(x, Float32 | Int64):
        assert_type(x, Tensor[Float32 | Int64, Rank2])


def has_dtype_takes_a_dtype_object(x: Tensor[DType, Rank2]) -> Tensor[Float32, Rank2]:
    assert has_dtype(x, torch.float32)
    return x


@checked
def repeat(x: Tensor[D], /, count: int = 2, *, name: str = "") -> list[Tensor[D]]:
    return [x] * count


class Model:
    @checked
    def predict(self, x: Tensor[Float32]) -> int:
        return len(x)


def checked_keeps_the_signature(ids: Tensor[Int64]) -> Callable[[Tensor[Float32]], int]:
    assert_type(repeat(ids, count=3, name="ids"), list[Tensor[Int64]])
    Model().predict(ids)  # refused
    repeat(ids, size=3)  # refused
    return Model().predict


def unknown(x: Tensor[Bits8]) -> None:
    """No buffer has this dtype, so only a tensor of unknown dtype is accepted."""


def from_blob_knows_the_dtype(
    mapped: mmap,
    floats: NDArray[np.float32],
    signed: NDArray[np.int8],
    mask: NDArray[np.bool_],
    waves: NDArray[np.complex64],
    half: torch.dtype[Float16],
) -> tuple[
    Tensor[UInt8],
    Tensor[UInt8],
    Tensor[UInt8],
    Tensor[Float],
    Tensor[Int],
    Tensor[Float32],
    Tensor[Int8],
    Tensor[Bool],
    Tensor[Complex64],
    Tensor[Float16],
]:
    unknown(from_blob(b""))  # refused
    unknown(from_blob(bytearray(), (0, 2)))  # refused
    unknown(from_blob(mapped))  # refused
    unknown(from_blob(array("f", [1, 2])))  # refused
    unknown(from_blob(array("i", [1, 2])))  # refused
    unknown(from_blob(floats))  # refused
    unknown(from_blob(signed))  # refused
    unknown(from_blob(mask))  # refused
    unknown(from_blob(waves))  # refused
    unknown(from_blob(floats, dtype=half))  # refused
    return (
        from_blob(b""),
        from_blob(bytearray(), (0, 2)),
        from_blob(mapped),
        from_blob(array("f", [1, 2])),
        from_blob(array("i", [1, 2])),
        from_blob(floats),
        from_blob(signed),
        from_blob(mask),
        from_blob(waves),
        from_blob(floats, dtype=half),
    )


def from_blob_can_be_rebound() -> None:
    x = from_blob(b"")
    x = x.float()


def from_blob_never_guesses(
    anything: Any,
    any_array: array[Any],
    any_numpy: NDArray[Any],
    any_float: NDArray[np.floating[Any]],
    any_signed: NDArray[np.signedinteger[Any]],
    any_unsigned: NDArray[np.unsignedinteger[Any]],
    any_int: NDArray[np.integer[Any]],
    any_complex: NDArray[np.complexfloating[Any, Any]],
    either: NDArray[np.int32 | np.int64],
    dtype: torch.dtype,
    maybe: torch.dtype | None,
) -> None:
    unknown(from_blob(anything))
    unknown(from_blob(any_array))
    unknown(from_blob(any_numpy))
    unknown(from_blob(any_float))
    unknown(from_blob(any_signed))
    unknown(from_blob(any_unsigned))
    unknown(from_blob(any_int))
    unknown(from_blob(any_complex))
    unknown(from_blob(either))
    unknown(from_blob(memoryview(array("f"))))
    unknown(from_blob(b"", dtype=dtype))
    unknown(from_blob(b"", dtype=anything))
    unknown(from_blob(anything, dtype=maybe))
    unknown(from_blob(any_numpy, dtype=maybe))
    from_blob(b"", dtype=maybe)
