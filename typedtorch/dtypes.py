"""Every torch dtype as plain data: its name in torch, its marker class and its family."""

from typing import Final, TypeAlias

# A dtype is spelled as torch spells it: "float32" stands for `torch.float32`.
DTypeName: TypeAlias = str
DTypes: TypeAlias = frozenset[DTypeName]

_INT_MARKERS: Final = {
    f"{prefix.lower()}{bits}": f"{prefix}{bits}"
    for prefix in ("Int", "UInt")
    for bits in (64, 32, 16, 8, 7, 6, 5, 4, 3, 2, 1)
}
_FLOAT_MARKERS: Final = {
    "float32": "Float32",
    "float64": "Float64",
    "float16": "Float16",
    "bfloat16": "BFloat16",
    "float8_e4m3fn": "Float8E4M3FN",
    "float8_e4m3fnuz": "Float8E4M3FNUZ",
    "float8_e5m2": "Float8E5M2",
    "float8_e5m2fnuz": "Float8E5M2FNUZ",
    "float8_e8m0fnu": "Float8E8M0FNU",
    "float4_e2m1fn_x2": "Float4E2M1FNx2",
}
_COMPLEX_MARKERS: Final = {f"complex{bits}": f"Complex{bits}" for bits in (64, 128, 32)} | {
    "bcomplex32": "BComplex32"
}
_OTHER_MARKERS: Final = {
    "bool": "Bool",
    "qint8": "QInt8",
    "qint32": "QInt32",
    "quint8": "QUInt8",
    "quint4x2": "QUInt4x2",
    "quint2x4": "QUInt2x4",
    "bits1x8": "Bits1x8",
    "bits2x4": "Bits2x4",
    "bits4x2": "Bits4x2",
    "bits8": "Bits8",
    "bits16": "Bits16",
}

MARKERS: Final[dict[DTypeName, str]] = (
    _FLOAT_MARKERS | _INT_MARKERS | _COMPLEX_MARKERS | _OTHER_MARKERS
)

BOOL: Final[DTypes] = frozenset({"bool"})
INTS: Final[DTypes] = frozenset(_INT_MARKERS)
FLOATS: Final[DTypes] = frozenset(_FLOAT_MARKERS)
COMPLEX: Final[DTypes] = frozenset(_COMPLEX_MARKERS)
ALL: Final[DTypes] = frozenset(MARKERS)

FAMILIES: Final[dict[str, DTypes]] = {"Float": FLOATS, "Int": INTS, "Complex": COMPLEX}

# Other names under which torch exports a dtype.
ALIASES: Final[dict[str, DTypeName]] = {
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "chalf": "complex32",
    "cfloat": "complex64",
    "cdouble": "complex128",
    "bit": "uint1",
}

# The classes from before `torch.dtype`, such as `torch.LongTensor`.
LEGACY_CLASSES: Final[dict[str, DTypeName]] = {
    "BoolTensor": "bool",
    "ByteTensor": "uint8",
    "CharTensor": "int8",
    "ShortTensor": "int16",
    "IntTensor": "int32",
    "LongTensor": "int64",
    "HalfTensor": "float16",
    "BFloat16Tensor": "bfloat16",
    "FloatTensor": "float32",
    "DoubleTensor": "float64",
}

MAX_RANK: Final = 6
