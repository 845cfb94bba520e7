"""Casts, moves between devices, and the ways out to Python and NumPy."""

from typing import Final

from typedtorch.dtypes import ALIASES, ALL, BOOL, COMPLEX, LEGACY_CLASSES, DTypes
from typedtorch.rules import results, shapes
from typedtorch.rules.accepted import FLOAT_OR_COMPLEX, IN_NUMPY, INT, REAL, TRAINABLE, Accepted
from typedtorch.rules.arguments import Arguments, integer
from typedtorch.rules.checks import stores, warn_of_cast
from typedtorch.rules.operands import only
from typedtorch.rules.parts import Check
from typedtorch.rules.promotion import KIND, NUMERIC
from typedtorch.rules.rule import computed, define, section, tensor
from typedtorch.rules.shapes import axes
from typedtorch.rules.shapes.matching import require_one_element
from typedtorch.rules.values import (
    DEVICE,
    NONE,
    UNKNOWN,
    ArrayValue,
    DTypeValue,
    Many,
    Scalar,
    ScalarKind,
    Size,
    TensorValue,
    Text,
    Value,
)

section("Conversion")

_CASTS: Final = {
    **{method: dtype for method, dtype in ALIASES.items() if method != "bit"},
    **{"bool": "bool", "byte": "uint8", "char": "int8", "bfloat16": "bfloat16"},
}
_NUMBERS: Final[tuple[ScalarKind, ...]] = ("int", "float", "complex")
_REDUCE: Final = "reduce it first, or use `.tolist()`"
_DIFFERENTIABLE: Final = FLOAT_OR_COMPLEX.repaired_by(
    "comparisons, `argmax` and casts to integers have no gradient"
)


def _warn_if_complex(call: Arguments, destination: DTypes) -> None:
    """A cast to integers is written to truncate, but nobody asks to lose an imaginary part."""
    if call.dtypes("input") <= COMPLEX and not destination <= BOOL:
        warn_of_cast(call, "input", call["input"], destination)


def _casts_to(dtype: str) -> Check:
    return lambda call, dtypes: _warn_if_complex(call, frozenset({dtype}))


for _method, _dtype in _CASTS.items():
    define(f"Tensor.{_method}", checks=[_casts_to(_dtype)], returns=results.fixed(_dtype))

define("clone detach resolve_conj resolve_neg torch.detach_copy torch.alias_copy Tensor.data")
define(
    "Tensor.contiguous Tensor.cpu Tensor.cuda Tensor.xpu Tensor.ipu Tensor.mtia Tensor.pin_memory "
    "Tensor.share_memory_ Tensor.as_subclass",
    "input ...",
)
define("Tensor.type_as", "input other", of=only("other"))
define("Tensor.copy_", "input other ...", checks=[stores("other"), shapes.expands("other")])


@computed("Tensor.requires_grad_", "input requires_grad")
def _requires_grad(call: Arguments) -> Value:
    """The tensor itself, which must be Float or Complex to require gradients."""
    if call.flag("requires_grad", default=True):
        TRAINABLE.require(call, "input", call["input"])
    return tensor(call, call.dtypes("input"), call.shape("input"))


@computed("Tensor.backward", "input gradient ...")
def _backward(call: Arguments) -> Value:
    """Nothing; needs Float and one element, or Float or Complex with a `gradient`."""
    _DIFFERENTIABLE.require(call, "input", call["input"])
    if call["gradient"] == NONE:
        REAL.require(call, "input", call["input"])
        require_one_element(call, "reduce it first with `.mean()` or `.sum()`")
    return NONE


@computed("Tensor.to", "input other second * dtype ...")
def _to(call: Arguments) -> Value:
    """The dtype that is asked for, or that of another tensor; a device alone changes nothing."""
    target, second = call["other"], call["second"]
    if call["dtype"] != NONE and not isinstance(target, DTypeValue | TensorValue):
        source = "dtype"
    elif target not in (NONE, DEVICE) and not _is_device_name(target):
        source = "other"
    else:
        source = "input" if second == NONE or isinstance(second, Scalar) else "second"
    if source == "other" and isinstance(second, DTypeValue):
        source = "second"
    # Unless it numbers a device, a number stands for a tensor.
    if isinstance(target, Scalar | ArrayValue) and source in ("input", "other"):
        is_device = source == "input" and second == NONE
        return tensor(call, call.dtypes("input") if is_device else ALL, call.shape("input"))
    result = tensor(call, call.dtypes(source), call.shape("input"))
    _warn_if_complex(call, call.dtypes(source))
    return result


def _is_device_name(value: Value) -> bool:
    return isinstance(value, Text) or (isinstance(value, Scalar) and value.kinds == {"int"})


@computed("Tensor.type", "input dtype ...")
def _type(call: Arguments) -> Value:
    """The dtype that is asked for, also by a name such as "torch.FloatTensor"."""
    if not call.is_given("dtype"):
        return UNKNOWN
    legacy = LEGACY_CLASSES.get((call.text("dtype") or "").rpartition(".")[2])
    return tensor(
        call, frozenset({legacy}) if legacy else call.dtypes("dtype"), call.shape("input")
    )


@computed("Tensor.dtype")
def _dtype_attribute(call: Arguments) -> Value:
    """The tensor's dtype."""
    return DTypeValue(tensor(call, call.dtypes("input")).dtypes)


def _define_limits(name: str, accepted: Accepted) -> None:
    @computed(name, "type")
    def limits(call: Arguments) -> Value:
        """The limits of a dtype: Float or Complex for `finfo`, Int for `iinfo`."""
        accepted.require(call, "the dtype", TensorValue(call.dtypes("type")))
        return UNKNOWN


_define_limits("torch.finfo", FLOAT_OR_COMPLEX.repaired_by("integers have `torch.iinfo`"))
_define_limits("torch.iinfo", INT.repaired_by("floats have `torch.finfo`"))


@computed("Tensor.shape Tensor.size")
def _shape(call: Arguments) -> Value:
    """A `Size` with one entry for each dimension."""
    return Size(call.shape("input"))


@computed("Tensor.size", "input dim")
def _size(call: Arguments) -> Value:
    """With `dim`, an int."""
    if call["dim"] == NONE:
        return _shape(call)
    size = axes.size_at(call.shape("input"), shapes.dim_of(call))
    return integer(size) if call.is_given("dim") else UNKNOWN


@computed("Tensor.numel Tensor.nelement torch.numel")
def _numel(call: Arguments) -> Value:
    """The product of the sizes."""
    return integer(axes.numel(call.shape("input")))


@computed("Tensor.dim Tensor.ndim Tensor.ndimension")
def _rank(call: Arguments) -> Value:
    """The rank."""
    return integer(call.rank("input"))


def _define_number(kind: ScalarKind, repair: str) -> None:
    @computed(f"Tensor.__{kind}__")
    def number(call: Arguments) -> Value:
        """A Python number of that type; needs one element."""
        require_one_element(call, repair)
        return Scalar(frozenset({kind}))


_define_number("bool", "use `.any()` or `.all()`")
for _kind in _NUMBERS:
    _define_number(_kind, _REDUCE)


@computed("Tensor.item")
def _item(call: Arguments) -> Value:
    """A bool, int, float or complex, by dtype; needs one element."""
    require_one_element(call, _REDUCE)
    return _element(call)


def _element(call: Arguments) -> Value:
    dtypes = call.dtypes("input")
    return Scalar(frozenset(KIND[dtype] for dtype in dtypes)) if dtypes <= NUMERIC else UNKNOWN


@computed("Tensor.tolist")
def _tolist(call: Arguments) -> Value:
    """Lists of such numbers, nested once for each dimension."""
    rank, result = call.rank("input"), _element(call)
    for size in reversed(axes.known(call.shape("input"))):
        result = Many(result, length=size, is_filled=isinstance(size, int) and size > 0)
    return UNKNOWN if rank is None else result


@computed("Tensor.numpy", "input * force")
def _numpy(call: Arguments) -> Value:
    """An array of the same dtype and shape; NumPy has no BFloat16."""
    IN_NUMPY.require(call, "input", call["input"])
    known = tensor(call, call.dtypes("input") & IN_NUMPY.dtypes).dtypes
    return ArrayValue(known, call.shape("input"))
