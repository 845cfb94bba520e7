"""The layers and losses of `torch.nn`. Each hands its call on to the rule of its function."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from importlib import import_module
from typing import Final, NamedTuple

from typedtorch.dtypes import COMPLEX, FLOATS, DTypes
from typedtorch.rules.arguments import Arguments, Signature
from typedtorch.rules.engine import evaluate_form
from typedtorch.rules.forms import forms, full_names
from typedtorch.rules.forms import parameters as parameters_of
from typedtorch.rules.parts import Condition
from typedtorch.rules.problems import Rejected
from typedtorch.rules.rule import require_rank
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import NONE, UNKNOWN, Call, Outcome, TensorValue, Value

# Constructor arguments that become buffers, and so are converted along with the module.
_BUFFERS: Final = frozenset({"weight", "pos_weight"})


class Layer(NamedTuple):
    """See `layer`."""

    op: str
    options: Signature
    forward: Signature
    weights: Mapping[str, int | None]
    has_weights: Condition | None
    defaults: Mapping[str, Value]
    renames: Mapping[str, str]
    takes_ranks: Sequence[int] | None


_LAYERS: Final[dict[str, Layer]] = {}


def layer(
    names: str,
    op: str,
    options: str = "",
    forward: str = "input",
    *,
    weights: Mapping[str, int | None] | None = None,
    has_weights: Condition | None = None,
    defaults: Mapping[str, Value] | None = None,
    renames: Mapping[str, str] | None = None,
    takes_ranks: Sequence[int] | None = None,
) -> None:
    """State that the layers in `names` call `op`.

    It is passed the arguments of `forward`, those of the constructor's `options` that it has a
    parameter for, `defaults` for the others, and the layer's `weights`, given by name and rank.
    """
    stated = Layer(
        full_names(op)[0],
        Signature(f"{options} ..."),
        Signature(forward),
        weights or {},
        has_weights,
        defaults or {},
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


@lru_cache(maxsize=1 << 14)
def evaluate_layer(name: str, options: Call, parameters: DTypes | None, call: Call) -> Outcome:
    """Calls a layer such as "nn.Linear", built with `options`, whose weights have such dtypes."""
    found = layers().get(name)
    settings = found.options.bind(options) if found else None
    inputs = found.forward.bind(call) if found else None
    if found is None or settings is None or inputs is None:
        return Outcome()
    title = f"`{name}`"
    if found.takes_ranks:
        try:
            require_rank(Arguments(title, inputs, call.state), "input", found.takes_ranks)
        except Rejected as rejected:
            return Outcome(problem=rejected.problem)
        if len(found.takes_ranks) == 1 and isinstance(given := inputs.get("input"), TensorValue):
            inputs["input"] = replace(given, shape=of_rank(found.takes_ranks[0]))
    held = _weights(found, Arguments(title, settings, call.state), parameters)
    values = {**found.defaults, **settings, **held, **inputs}
    renamed = {found.renames.get(key, key): value for key, value in values.items()}
    wanted = set(parameters_of(found.op)) - {"out"}
    keywords = tuple(item for item in renamed.items() if item[0] in wanted)
    form = forms()[found.op]._replace(title=title)
    return evaluate_form(form, Call(kwargs=keywords, state=call.state))


def _weights(found: Layer, options: Arguments, dtypes: DTypes | None) -> dict[str, Value]:
    held: dict[str, Value] = {}
    if dtypes is None:
        held = {name: _converted(options[name]) for name in _BUFFERS if options[name] != NONE}
    exists = found.has_weights.apply(options) if found.has_weights else True
    if exists is False:
        return held
    if exists is None or options["_weight"] != NONE:
        dtypes = None
    weights = found.weights.items()
    return held | {
        name: TensorValue(dtypes or FLOATS | COMPLEX, of_rank(rank)) for name, rank in weights
    }


def _converted(buffer: Value) -> Value:
    return replace(buffer, dtypes=None) if isinstance(buffer, TensorValue) else UNKNOWN
