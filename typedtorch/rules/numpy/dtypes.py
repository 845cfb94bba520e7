"""NumPy's numeric dtypes under torch's names, and the ways to spell them."""

import sys
from collections.abc import Mapping
from typing import Final

from typedtorch.dtypes import DTypeName, DTypes


def one_of(names: str) -> DTypes:
    return frozenset(names.split())


# In the order in which NumPy tries a ufunc's loops.
INTEGERS: Final = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64")
FLOATING: Final = ("float16", "float32", "float64")
INEXACT: Final = (*FLOATING, "complex64", "complex128")
NUMBERS: Final = (*INTEGERS, *INEXACT)
EVERY: Final = ("bool", *NUMBERS)

INT64: Final = one_of("int64")
FLOAT64: Final = one_of("float64")
# On Windows, a C long has 32 bits, and NumPy 1 takes it as its default integer.
DEFAULT_INT: Final = one_of("int32 int64") if sys.platform == "win32" else INT64
DEFAULT_UINT: Final = frozenset(f"u{dtype}" for dtype in DEFAULT_INT)

OF_PYTHON: Final[dict[str, DTypes]] = {
    "bool": one_of("bool"),
    "int": DEFAULT_INT,
    "float": FLOAT64,
    "complex": one_of("complex128"),
}

# The classes, such as `numpy.float32`.
SCALAR_TYPES: Final[dict[str, DTypes]] = {
    **{dtype: one_of(dtype) for dtype in EVERY},
    "bool_": one_of("bool"),
    "byte": one_of("int8"),
    "ubyte": one_of("uint8"),
    "short": one_of("int16"),
    "ushort": one_of("uint16"),
    "intc": one_of("int32"),
    "uintc": one_of("uint32"),
    "int_": DEFAULT_INT,
    "long": DEFAULT_INT,
    "uint": DEFAULT_UINT,
    "intp": INT64,
    "longlong": INT64,
    "half": one_of("float16"),
    "single": one_of("float32"),
    "double": FLOAT64,
    "float_": FLOAT64,
    "csingle": one_of("complex64"),
    "cdouble": one_of("complex128"),
    "complex_": one_of("complex128"),
}

_CODES: Final = (
    "b1",
    "i1",
    "u1",
    "i2",
    "u2",
    "i4",
    "u4",
    "i8",
    "u8",
    "f2",
    "f4",
    "f8",
    "c8",
    "c16",
)
SPELLINGS: Final[dict[str, DTypes]] = {
    **SCALAR_TYPES,
    **OF_PYTHON,
    **{
        order + code: one_of(dtype)
        for codes in (_CODES, "?bBhHiIqQefdFD")
        for code, dtype in zip(codes, EVERY, strict=True)
        for order in ("", *"<>=|")
    },
    "l": DEFAULT_INT,
}


def bits(dtype: DTypeName) -> int:
    return 8 if dtype == "bool" else int(dtype.lstrip("abcdefghijklmnopqrstuvwxyz"))


def in_numpy(dtypes: DTypes | None) -> DTypes | None:
    """Those of a tensor's dtypes that an array can have."""
    return (dtypes and dtypes.intersection(EVERY)) or None


def each(dtypes: DTypes | None, changes: Mapping[DTypeName, DTypes]) -> DTypes | None:
    """Replaces the dtypes that are keys of `changes`, and keeps the others."""
    return dtypes and frozenset(new for dtype in dtypes for new in changes.get(dtype, (dtype,)))


def either(first: DTypes | None, second: DTypes | None) -> DTypes | None:
    return first | second if first and second else None


# Changes of dtype that many functions share.
AVERAGED: Final = dict.fromkeys(("bool", *INTEGERS), FLOAT64)
SUMMED: Final = dict.fromkeys(("bool", "int8", "int16", "int32"), DEFAULT_INT) | dict.fromkeys(
    ("uint8", "uint16", "uint32"), DEFAULT_UINT
)
REAL: Final = {"complex64": one_of("float32"), "complex128": FLOAT64}
