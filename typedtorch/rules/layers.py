"""The layers and losses of `torch.nn`. Each hands its call on to the rule of its function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from importlib import import_module
from types import MappingProxyType
from typing import Final, NamedTuple, TypeAlias

from typedtorch.dtypes import COMPLEX, FLOATS, DTypes
from typedtorch.rules import whole_numbers
from typedtorch.rules.arguments import Arguments, Signature, integer
from typedtorch.rules.engine import evaluate_form
from typedtorch.rules.forms import Form, forms, full_names
from typedtorch.rules.forms import parameters as parameters_of
from typedtorch.rules.problems import Rejected
from typedtorch.rules.shapes.axes import known
from typedtorch.rules.shapes.matching import require_rank
from typedtorch.rules.shapes.patterns import spell
from typedtorch.rules.values import (
    NONE,
    UNKNOWN,
    Call,
    DTypeValue,
    Items,
    Outcome,
    Problem,
    Scalar,
    Size,
    TensorValue,
    Text,
    Value,
)

# Each parameter or buffer, with its axes and the flags that it needs: "out_features if bias".
Weights: TypeAlias = Mapping[str, str]

# Constructor arguments that become buffers, and so are converted along with the module.
_BUFFERS: Final = frozenset({"weight", "pos_weight"})
_NEVER_KEPT: Final = "device dtype size_average reduce _weight _freeze out"
_COUNTER: Final = "num_batches_tracked"


class Layer(NamedTuple):
    """See `layer`."""

    op: str
    options: Signature
    forward: Signature
    weights: Weights | Callable[[Arguments], Weights]
    inner_weight: str
    tuples: Mapping[str, int]
    fallbacks: Mapping[str, str]
    hides: str
    passes: Mapping[str, Value]
    renames: Mapping[str, str]
    takes_ranks: Sequence[int] | None


_LAYERS: Final[dict[str, Layer]] = {}


def layer(
    names: str,
    op: str,
    options: str = "",
    forward: str = "input",
    *,
    weights: Weights | Callable[[Arguments], Weights] | None = None,
    inner_weight: str = "",
    tuples: Mapping[str, int] | None = None,
    fallbacks: Mapping[str, str] | None = None,
    hides: str = "",
    passes: Mapping[str, Value] | None = None,
    renames: Mapping[str, str] | None = None,
    takes_ranks: Sequence[int] | None = None,
) -> None:
    """State that the layers in `names` call `op`.

    The constructor's `options` become attributes, except those that the layer `hides`. One that is
    None takes the value of its entry in `fallbacks`, and those in `tuples` become tuples of so many
    numbers. The op is given the arguments of `forward`, the options and `weights` that it has a
    parameter for, and what the layer always `passes`. An `inner_weight` is a parameter of the op
    that only needs the weights' dtype.
    """
    stated = Layer(
        full_names(op)[0],
        Signature(f"{options} ..."),
        Signature(forward),
        weights or {},
        inner_weight,
        tuples or {},
        fallbacks or {},
        hides,
        passes or {},
        renames or {},
        takes_ranks,
    )
    _LAYERS.update({f"nn.{name}": stated for name in names.split()})


@cache
def layers() -> dict[str, Layer]:
    import_module("typedtorch.rules.tables.modules")
    return _LAYERS


def has_layer_rule(name: str) -> bool:
    return name in layers()


@cache
def layer_form(name: str) -> Form:
    """The form of the op that the layer calls, under the layer's own title."""
    return forms()[layers()[name].op]._replace(title=f"`{name}`")


def layer_options(name: str) -> tuple[str, ...]:
    """The constructor's parameters that bear on what the layer accepts and returns."""
    return layers()[name].options.names


@lru_cache(maxsize=1 << 12)
def build_problem(name: str, options: Call) -> Problem | None:
    """What is wrong with the arguments of a layer's constructor."""
    values = layers()[name].options.bind(options) or {}
    if "Lazy" in name or "InstanceNorm" in name:
        return None  # They may be built without weights.
    try:
        whole_numbers.require_ints(f"`{name}`", values, whole_numbers.OF_LAYERS)
        whole_numbers.require_divisible(f"`{name}`", values)
    except Rejected as rejected:
        return rejected.problem
    flag = values.get("size_average")
    if isinstance(flag, TensorValue) and any(type(size) is int and size > 1 for size in flag.shape):
        repair = f"build it first, as in `{name}()(input, target)`"
        return Problem("torch-size", f"`{name}` is built from tensors to compare; {repair}")
    return None


def _read_options(found: Layer, options: Call) -> Arguments | None:
    values = found.options.bind(options)
    if values is None:
        return None
    settings = Arguments("", values, options.state)
    for name, other in found.fallbacks.items():
        values[name] = settings[other] if settings[name] == NONE else settings[name]
    for names, count in found.tuples.items():
        values |= {name: _as_tuple(settings[name], count) for name in names.split()}
    if settings["size_average"] != NONE or settings["reduce"] != NONE:
        values["reduction"] = UNKNOWN
    return settings


def _as_tuple(value: Value, count: int) -> Value:
    match value:
        case Scalar():
            return Items((value,) * count)
        case Items(items):
            return Items(items)
        case Size(shape, length=int()):
            return Items(tuple(map(integer, known(shape))))
    return value if value == NONE or isinstance(value, Text) else UNKNOWN


def _weights(found: Layer, settings: Arguments, dtypes: DTypes | None) -> dict[str, Value]:
    stated = found.weights(settings) if callable(found.weights) else found.weights
    held: dict[str, Value] = {}
    for name, text in stated.items():
        axes, _, condition = f" {text}".partition(" if ")
        flags = {settings.flag(flag) for flag in condition.split(" and ") if flag}
        if flags <= {True}:
            own = frozenset({"int64"}) if name == _COUNTER else dtypes
            held[name] = TensorValue(own, spell(settings, axes, {}))
        else:
            held[name] = NONE if False in flags else UNKNOWN
    return held


@lru_cache(maxsize=1 << 12)
def layer_attributes(name: str, options: Call) -> Mapping[str, Value]:
    """The parameters, buffers and options of a layer such as "nn.Conv2d", as it is built."""
    found = layers().get(name)
    settings = _read_options(found, options) if found else None
    if found is None or settings is None:
        return MappingProxyType({})
    asked = settings["dtype"] if settings["_weight"] == NONE else settings["_weight"]
    dtypes = asked.dtypes if isinstance(asked, DTypeValue | TensorValue) else None
    dtypes = options.state.default_dtypes if asked == NONE else dtypes
    hidden = f"{_NEVER_KEPT} {found.hides}".split()
    kept = {
        key: settings[key]
        for key in found.options.names
        if key in settings.values and key not in hidden
    }
    held = kept | _weights(found, settings, dtypes)
    return MappingProxyType({key: value for key, value in held.items() if value != UNKNOWN})


@lru_cache(maxsize=1 << 12)
def _held_arguments(name: str, options: Call, dtypes: DTypes | None) -> dict[str, Value] | None:
    """What a layer gives its op, whatever it is called with."""
    found = layers()[name]
    settings = _read_options(found, options)
    if settings is None:
        return None
    values = {**found.passes, **settings.values}
    if dtypes is None:
        values |= {key: _converted(settings[key]) for key in _BUFFERS if settings[key] != NONE}
    dtypes = dtypes if dtypes and settings["_weight"] == NONE else FLOATS | COMPLEX
    if found.inner_weight:
        values[found.inner_weight] = TensorValue(dtypes)
    return values | _weights(found, settings, dtypes)


@lru_cache(maxsize=1 << 12)
def evaluate_layer(name: str, options: Call, parameters: DTypes | None, call: Call) -> Outcome:
    """Calls a layer such as "nn.Linear", built with `options`, whose weights have such dtypes."""
    found = layers().get(name)
    held = _held_arguments(name, options, parameters) if found else None
    inputs = found.forward.bind(call) if found else None
    if found is None or held is None or inputs is None:
        return Outcome()
    title = f"`{name}`"
    if found.takes_ranks:
        checked = Arguments(title, inputs, call.state)
        try:
            require_rank(checked, "input", found.takes_ranks)
        except Rejected as rejected:
            return Outcome(problem=rejected.problem)
        if isinstance(given := inputs.get("input"), TensorValue):
            inputs["input"] = replace(given, shape=checked.shape("input"))
    renamed = {found.renames.get(key, key): value for key, value in (held | inputs).items()}
    wanted = set(parameters_of(found.op)) - {"out"}
    keywords = tuple(item for item in renamed.items() if item[0] in wanted)
    return evaluate_form(layer_form(name), Call(kwargs=keywords, state=call.state))


def _converted(buffer: Value) -> Value:
    return replace(buffer, dtypes=None) if isinstance(buffer, TensorValue) else UNKNOWN
