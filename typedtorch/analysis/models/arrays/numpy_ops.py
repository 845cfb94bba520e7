"""Applies the rules of NumPy. A call that NumPy rejects is not reported."""

from typing import Final

from typedtorch.analysis.interpreter import attributes, calls
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.branches import for_each
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import device_checks, layouts, non_tensors
from typedtorch.analysis.models.pytorch.operands import Reading, result_value, with_filled
from typedtorch.analysis.models.registry import CONSTANTS, library, raw_model, words
from typedtorch.analysis.values.atoms import (
    NOTHING,
    Library,
    Subscripted,
    Union,
    Value,
    members_of,
    without_none,
)
from typedtorch.analysis.values.containers import List
from typedtorch.analysis.values.devices import is_gpu
from typedtorch.analysis.values.objects import Instance, Native
from typedtorch.analysis.values.tensors import Array, Tensor
from typedtorch.dtypes import DTypes
from typedtorch.rules.numpy import NUMPY_ATTRIBUTES, evaluate_numpy, has_numpy_rule, numpy_constant
from typedtorch.rules.numpy.constants import CONSTANTS as NUMPY_CONSTANTS
from typedtorch.rules.values import NONE, DTypeValue, Scalar, State

_STATE: Final = State()
# Unlike `sum` or `reshape`, these never hand a tensor to its own method.
_UFUNCS: Final = words(
    """sqrt exp log log2 log10 log1p abs absolute square power sin cos tanh floor ceil sign isnan
    isinf isfinite maximum minimum equal add subtract multiply divide"""
)

CONSTANTS.update(
    {
        name: value.value if isinstance(value, Scalar) else None
        for name, value in NUMPY_CONSTANTS.items()
        if isinstance(value, Scalar) or value == NONE
    }
)
# Up to NumPy 1.23, these were Python's own classes.
CONSTANTS.update({f"numpy.{name}": library(f"builtins.{name}") for name in ("float", "int")})


def call_function(frame: Frame, name: str, arguments: Arguments) -> Value:
    if type(first := arguments.get(0)) is Union and arguments.positional:
        rest = arguments.rest()
        members = members_of(without_none(first))
        if frame.run.follows_devices and name.removeprefix("numpy.") in _UFUNCS:
            # A total that starts as a number is a tensor after the first round.
            device_checks.require_convertible(frame, "NumPy", members)
        return for_each(frame, members, lambda each: call_function(frame, name, rest.after(each)))
    if non_tensors.check_numpy_call(frame, name, first):
        return frame.unknown()
    is_converting = name in ("numpy.array", "numpy.asarray") and arguments.positional
    convert = attributes.special_method(frame, first, "__array__") if is_converting else NOTHING
    if convert is not NOTHING:
        arguments = arguments.rest().after(calls.call_with(frame, convert))
    reading = Reading(for_numpy=True)
    result = evaluate_numpy(name, reading.call(arguments, _STATE))
    if frame.run.follows_devices:
        _require_cpu(frame, name, arguments, reading)
    value = result_value(frame, result, reading.sources, name.endswith(("item", "tolist")))
    if type(value) is Array:
        layouts.follow_array(name, arguments, value)
    if not reading.has_doubt:
        return value
    return with_filled(value, evaluate_numpy(name, Reading(True, True).call(arguments, _STATE)))


def _require_cpu(frame: Frame, name: str, arguments: Arguments, reading: Reading) -> None:
    """Some functions hand a lone tensor to its own method, but all convert those in a list."""
    if name.startswith("numpy.") and type(first := arguments.get(0)) is List:
        return device_checks.require_convertible(frame, "NumPy", [first])
    converts = name.endswith(("array", "where", "unique")) or name.rpartition(".")[2] in _UFUNCS
    is_operator = name.startswith("ndarray.__") and device_checks.is_whole_array(arguments.get(0))
    for source in reading.sources:
        if (
            type(source) is Tensor
            and (is_gpu(source.device) or source.requires_grad is True)
            and (
                converts
                or (is_operator and device_checks.has_several(source))
                or source not in list(arguments)
            )
        ):
            return device_checks.require_convertible(frame, "NumPy", [source])
    return None


def call_method(frame: Frame, array: Value, name: str, *positional: Value) -> Value:
    return call_function(frame, f"ndarray.{name}", Arguments((array, *positional)))


def attribute_of_array(frame: Frame, array: Array, name: str) -> Value:
    if name in NUMPY_ATTRIBUTES:
        found = call_method(frame, array, name)
        return tuple(found) if isinstance(found, tuple) else found
    if has_numpy_rule(f"ndarray.{name}"):
        return Native(lambda at, given: call_function(at, f"ndarray.{name}", given.after(array)))
    if name == "resize":
        array.forget_shape()
    return NOTHING if name == "keys" else frame.unknown()


def attribute_of_generator(generator: Library, name: str) -> Value:
    rule = f"{generator.name.rpartition('.')[2]}.{name}"
    return Native(lambda frame, arguments: call_function(frame, rule, arguments))


def dtypes_in(hint: Value) -> DTypes | None:
    """Those of `np.float32` or of `np.dtype[np.float32]`."""
    if type(hint) is Subscripted and hint.base.name == "numpy.dtype" and hint.arguments:
        hint = hint.arguments[0]
    constant = numpy_constant(hint.name) if type(hint) is Library else None
    return constant.dtypes if isinstance(constant, DTypeValue) else None


@raw_model("numpy.random", "default_rng")
def _generator(frame: Frame, arguments: Arguments) -> Value:
    return Instance(frame.heap, library("numpy.random.Generator"), frame.site)


@raw_model("numpy.random", "RandomState")
def _random_state(frame: Frame, arguments: Arguments) -> Value:
    return Instance(frame.heap, library("numpy.random.RandomState"), frame.site)
