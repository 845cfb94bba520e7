"""Factories, and tensors built from Python or NumPy data."""

from typedtorch.dtypes import ALL, LEGACY_CLASSES, MARKERS, DTypes
from typedtorch.rules import ranks, results
from typedtorch.rules.accepted import (
    FLOAT_OR_COMPLEX,
    FULL_FLOAT,
    INDEX,
    NOT_BOOL,
    TRAINABLE,
    Accepted,
)
from typedtorch.rules.arguments import Arguments, rank_of
from typedtorch.rules.checks import stores
from typedtorch.rules.operands import default_float, default_int, equal, promote
from typedtorch.rules.parts import Check, Part, labelled
from typedtorch.rules.promotion import KIND, number_dtype
from typedtorch.rules.rule import computed, define, section, tensor
from typedtorch.rules.values import (
    NONE,
    ArrayValue,
    Items,
    Many,
    Other,
    Scalar,
    Size,
    TensorValue,
    Value,
)

section("Creation")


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
            return _data_dtypes(call, Items((element,))) | empty
        case Size(length=length):
            return frozenset({"int64"}) | (frozenset() if length else empty)
        case ArrayValue(dtypes):
            return call.dtypes_of(TensorValue(dtypes))
    return call.dtypes_of(data)


def _data_rank(data: Value, is_nested: bool = False) -> int | None:
    match data:
        case Items(()) | Size():
            return 1
        case Items(items):
            inner = _data_rank(items[0], is_nested=True)
            return None if inner is None else inner + 1
        case Many(element):
            return 1 if _data_rank(element, is_nested=True) == 0 else None
        case TensorValue() if is_nested:
            return 0
    return rank_of(data)


def _from_data(names: str, name: str) -> None:
    define(
        names,
        f"{name} dtype ...",
        of=Part(f"`{name}`", lambda call: _data_dtypes(call, call[name])),
        rank=Part("nesting", lambda call: _data_rank(call[name])),
    )


_from_data("torch.tensor torch.as_tensor", "data")
_from_data("torch.asarray", "obj")
define(
    "Tensor.new_tensor",
    "input data dtype ...",
    checks=[stores("data")],
    rank=Part("nesting", lambda call: _data_rank(call["data"])),
)
define("torch.from_numpy", "ndarray")
define("torch.frombuffer", "buffer * dtype ...", rank=ranks.vector)
define("torch.from_file", "filename shared size * dtype", of=default_float, rank=ranks.vector)
define("torch.scalar_tensor", "s * dtype", of=default_float, rank=ranks.scalar)


@labelled("of the data, or the number of sizes")
def _legacy_rank(call: Arguments) -> int | None:
    if call["sizes"] != NONE:
        more = call.count("sizes")
        return None if more is None else more + 1
    match call["data"]:
        case Scalar() | Other("none"):
            return 1
        case Size(length=length):
            return length
        case Many(is_tuple=True) | ArrayValue(is_scalar=True):
            return None  # It may be a `Size`.
    return _data_rank(call["data"])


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


define("torch.Tensor", "data *sizes", of=_legacy_dtypes, rank=_legacy_rank)
define("Tensor.new", "input data *sizes", rank=_legacy_rank)
for _name, _dtype in LEGACY_CLASSES.items():
    define(
        f"torch.{_name}",
        "data *sizes",
        checks=[_aliases(_dtype)],
        returns=results.fixed(_dtype),
        rank=_legacy_rank,
    )


@computed("nn.Parameter", "data requires_grad")
def _parameter(call: Arguments) -> Value:
    """As `data`, which must be Float or Complex unless `requires_grad=False`."""
    if call["data"] == NONE:
        return tensor(call, default_float.apply(call), 1)
    if call.flag("requires_grad", default=True):
        TRAINABLE.require(call, "data", call["data"])
    return tensor(call, call.dtypes("data"), call.rank("data"))


define("torch.zeros torch.ones torch.empty", "*size dtype", of=default_float, rank=ranks.sized)
define(
    "torch.empty_strided torch.empty_permuted",
    "size * dtype ...",
    of=default_float,
    rank=ranks.sized,
)
define("torch.eye", "n m * dtype", of=default_float, rank=ranks.matrix)
define("torch.zeros_like torch.ones_like torch.empty_like", "input * dtype")
define("torch.full_like", "input fill_value * dtype", checks=[stores("fill_value")])
define("Tensor.new_zeros Tensor.new_ones Tensor.new_empty", "input *size dtype", rank=ranks.sized)
define("Tensor.new_empty_strided", "input size stride * dtype", rank=ranks.sized)
define(
    "Tensor.new_full",
    "input size fill_value * dtype",
    checks=[stores("fill_value")],
    rank=ranks.sized,
)


def _as_numbers(call: Arguments, name: str) -> DTypes:
    """A 0-dim tensor in place of a number counts by its kind alone."""
    dtypes = call.dtypes(name)
    if dtypes == ALL:
        return ALL
    return frozenset(number_dtype(KIND.get(dtype, "float"), call.state) for dtype in dtypes)


def _bounds(call: Arguments, names: str, least: str) -> DTypes:
    given = [name for name in names.split() if call[name] != NONE]
    numbers = [(name, TensorValue(_as_numbers(call, name))) for name in given]
    return promote(call, [*numbers, ("", TensorValue(frozenset({least})))], zero_dim_yields=False)


define(
    "torch.full",
    "size fill_value * dtype",
    of=Part("`fill_value`", lambda call: _as_numbers(call, "fill_value")),
    checks=[stores("fill_value")],
    rank=ranks.sized,
)
define(
    "torch.arange",
    "start end step * dtype",
    of=Part("the bounds", lambda call: _bounds(call, "start end step", "int64")),
    accepts=NOT_BOOL,
    returns=results.real,
    rank=ranks.vector,
)
define("torch.range", "start end step * dtype", of=default_float, rank=ranks.vector)
define(
    "torch.linspace torch.logspace",
    "start end steps base * dtype",
    of=Part("the bounds", lambda call: _bounds(call, "start end", call.state.default_dtype)),
    rank=ranks.vector,
)
define(
    "torch.tril_indices torch.triu_indices",
    "row col offset * dtype",
    of=default_int,
    accepts=INDEX,
    rank=ranks.matrix,
)
define(
    "torch.bartlett_window torch.blackman_window torch.hamming_window torch.hann_window "
    "torch.kaiser_window fft.fftfreq fft.rfftfreq",
    "n * dtype ...",
    of=default_float,
    accepts=FLOAT_OR_COMPLEX,
    rank=ranks.vector,
)
define(
    "torch.complex",
    "real imag",
    of=equal("real imag"),
    accepts=FULL_FLOAT.plus("Float16, Float32 or Float64", "float16"),
    returns=results.complexified,
    rank=ranks.broadcast("real imag"),
)
define(
    "torch.polar",
    "abs angle",
    of=equal("abs angle"),
    accepts=FULL_FLOAT.or_lately("float16"),
    returns=results.complexified,
    rank=ranks.broadcast("abs angle"),
)
