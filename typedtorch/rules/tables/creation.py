"""Factories, and tensors built from Python or NumPy data."""

from typing import Final

from typedtorch.dtypes import ALL, COMPLEX, LEGACY_CLASSES, MARKERS, DTypes
from typedtorch.rules import results, shapes
from typedtorch.rules.accepted import (
    FLOAT_OR_COMPLEX,
    FULL_FLOAT,
    INDEX,
    NOT_BOOL,
    TRAINABLE,
    Accepted,
)
from typedtorch.rules.arguments import Arguments, number_kinds
from typedtorch.rules.checks import stores
from typedtorch.rules.operands import default_float, default_int, equal, promote
from typedtorch.rules.parts import Check, Part, labelled
from typedtorch.rules.problems import wrong_dtype
from typedtorch.rules.promotion import KIND, number_dtypes
from typedtorch.rules.rule import computed, define, section, tensor
from typedtorch.rules.shapes import contents
from typedtorch.rules.values import (
    NONE,
    ArrayValue,
    Items,
    Many,
    Scalar,
    Size,
    TensorValue,
    Value,
)

section("Creation")

_WINDOWS: Final = ("bartlett", "blackman", "hamming", "hann", "kaiser")


def _data_dtypes(call: Arguments, data: Value) -> DTypes:
    """Data that may be empty may give the default float."""
    empty = default_float.apply(call)
    match data:
        case Items(()) | Size(length=0):
            return empty
        case Items(items):
            leaves = [("data", TensorValue(_data_dtypes(call, item))) for item in set(items)]
            return promote(call, leaves * 2, zero_dim_yields=False)
        case Many(element):
            return _data_dtypes(call, Items((element,))) | (
                frozenset() if data.is_filled else empty
            )
        case Size(length=length):
            return frozenset({"int64"}) | (frozenset() if length else empty)
        case ArrayValue(dtypes):
            return call.dtypes_of(TensorValue(dtypes))
    return call.dtypes_of(data)


def _from_data(names: str, name: str) -> None:
    define(
        names,
        f"{name} dtype ...",
        of=Part(f"`{name}`", lambda call: _data_dtypes(call, call[name])),
        shape=contents.nested(name),
    )


_from_data("torch.tensor torch.as_tensor", "data")
_from_data("torch.asarray", "obj")
define(
    "Tensor.new_tensor",
    "input data dtype ...",
    checks=[stores("data")],
    shape=contents.nested("data"),
)
define("torch.from_numpy", "ndarray")
define("torch.frombuffer", "buffer * dtype ...", shape=shapes.vector)
define("torch.from_file", "filename shared size * dtype", of=default_float, shape="-> size")
define("torch.scalar_tensor", "s * dtype", of=default_float, shape=shapes.scalar)


@labelled("`data` if it is a tensor")
def _legacy_dtypes(call: Arguments) -> DTypes:
    if call["data"] == NONE or isinstance(call["data"], Scalar | Size | Items | Many | ArrayValue):
        return default_float.apply(call)
    return call.dtypes("data")


def _aliases(dtype: str) -> Check:
    """Given a tensor, a legacy constructor does not convert it."""
    accepted = Accepted(MARKERS[dtype], frozenset({dtype}), f"write `data.to(torch.{dtype})`")

    def check(call: Arguments, dtypes: DTypes) -> None:
        if call["sizes"] == NONE:
            accepted.require(call, "data", call["data"])

    return check


define("torch.Tensor", "data *sizes", of=_legacy_dtypes, shape=contents.legacy)
define("Tensor.new", "input data *sizes", shape=contents.legacy)
for _name, _dtype in LEGACY_CLASSES.items():
    define(
        f"torch.{_name}",
        "data *sizes",
        checks=[_aliases(_dtype)],
        returns=results.fixed(_dtype),
        shape=contents.legacy,
    )


@computed("nn.Parameter", "data requires_grad")
def _parameter(call: Arguments) -> Value:
    """As `data`, which must be Float or Complex unless `requires_grad=False`."""
    if call["data"] == NONE:
        return tensor(call, default_float.apply(call), (0,))
    if call.flag("requires_grad", default=True):
        TRAINABLE.require(call, "data", call["data"])
    return tensor(call, call.dtypes("data"), call.shape("data"))


define("torch.zeros torch.ones torch.empty", "*size dtype", of=default_float, shape=shapes.sized)
define(
    "torch.empty_strided torch.empty_permuted",
    "size * dtype ...",
    of=default_float,
    shape=shapes.sized,
)
define(
    "torch.eye",
    "n m * dtype",
    of=default_float,
    shape=Part(
        "`n` by `m`, or square", lambda call: (call.size("n"), call.size("m", call.size("n")))
    ),
)
define("torch.zeros_like torch.ones_like torch.empty_like", "input * dtype")
define("torch.full_like", "input fill_value * dtype", checks=[stores("fill_value")])
define("Tensor.new_zeros Tensor.new_ones Tensor.new_empty", "input *size dtype", shape=shapes.sized)
define("Tensor.new_empty_strided", "input size stride * dtype", shape=shapes.sized)
define(
    "Tensor.new_full",
    "input size fill_value * dtype",
    checks=[stores("fill_value")],
    shape=shapes.sized,
)


def _as_numbers(call: Arguments, name: str) -> DTypes:
    """A 0-dim tensor in place of a number counts by its kind alone."""
    dtypes = call.dtypes(name)
    if dtypes == ALL:
        return ALL
    return number_dtypes(frozenset(KIND.get(dtype, "float") for dtype in dtypes), call.state)


def _bounds(call: Arguments, names: str, least: DTypes) -> DTypes:
    given = [name for name in names.split() if call[name] != NONE]
    numbers = [(name, TensorValue(_as_numbers(call, name))) for name in given]
    return promote(call, [*numbers, ("", TensorValue(least))], zero_dim_yields=False)


define(
    "torch.full",
    "size fill_value * dtype",
    of=Part("`fill_value`", lambda call: _as_numbers(call, "fill_value")),
    checks=[stores("fill_value")],
    shape=shapes.sized,
)
define(
    "torch.arange",
    "start end step * dtype",
    of=Part("the bounds", lambda call: _bounds(call, "start end step", frozenset({"int64"}))),
    accepts=NOT_BOOL,
    returns=results.real,
    shape=contents.stepped(is_inclusive=False),
)
define(
    "torch.range",
    "start end step * dtype",
    of=default_float,
    shape=contents.stepped(is_inclusive=True),
)


def _require_real_bounds(call: Arguments, dtypes: DTypes) -> None:
    for name in ("start", "end") if dtypes.isdisjoint(COMPLEX) else ():
        if number_kinds(call[name]) == {"complex"}:
            raise wrong_dtype(f"{call.op} needs a complex `dtype` for a complex `{name}`")


define(
    "torch.linspace torch.logspace",
    "start end steps base * dtype",
    of=Part("the bounds", lambda call: _bounds(call, "start end", call.state.default_dtypes)),
    checks=[_require_real_bounds],
    shape="-> steps",
)
define(
    "torch.tril_indices torch.triu_indices",
    "row col offset * dtype",
    of=default_int,
    accepts=INDEX,
    shape="-> 2 _",
)
for _names, _size, _length in (
    (" ".join(f"torch.{name}_window" for name in _WINDOWS), "window_length", "window_length"),
    ("fft.fftfreq", "n", "n"),
    ("fft.rfftfreq", "n", "n//2+1"),
):
    define(
        _names,
        f"{_size} * dtype ...",
        of=default_float,
        accepts=FLOAT_OR_COMPLEX,
        shape=f"-> {_length}",
    )
define(
    "torch.complex",
    "real imag",
    of=equal("real imag"),
    accepts=FULL_FLOAT.plus("Float16, Float32 or Float64", "float16"),
    returns=results.complexified,
    shape=shapes.broadcast("real imag"),
)
define(
    "torch.polar",
    "abs angle",
    of=equal("abs angle"),
    accepts=FULL_FLOAT.or_lately("float16"),
    returns=results.complexified,
    shape=shapes.broadcast("abs angle"),
)
