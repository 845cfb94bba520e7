"""Small helpers that training scripts wrap their code in: progress bars, checkers and einops."""

from functools import partial

from typedtorch.analysis.interpreter import calls, iteration
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.python.standard_library import transparent_decorator
from typedtorch.analysis.models.registry import library, model, passes_on, raw_model, returns
from typedtorch.analysis.values.atoms import UNKNOWN, Value
from typedtorch.analysis.values.objects import HELD, Instance, Native

_BAR = "tqdm.tqdm"
_PATTERN = "<pattern>"


@raw_model(_BAR, "__init__")
def _wrap(frame: Frame, arguments: Arguments) -> Value:
    if type(bar := arguments.get(0)) is Instance:
        frame.heap.write(bar, HELD, arguments.get(1, "iterable", UNKNOWN))
    return None


@model(_BAR, "__iter__", on=Instance)
def _iterate(frame: Frame, bar: Instance) -> Value:
    return iteration.iterator(frame, bar.slots.get(HELD, UNKNOWN))


@raw_model("tqdm", "trange")
def _wrap_range(frame: Frame, arguments: Arguments) -> Value:
    counted = calls.call_with(frame, library("builtins.range"), *arguments.positional)
    return calls.call_with(frame, library(_BAR), UNKNOWN if arguments.is_open else counted)


def _build_layer(function: str, frame: Frame, options: Arguments) -> Value:
    def run(frame: Frame, given: Arguments) -> Value:
        arguments = options.with_positional(given.get(0), *options.positional[1:])
        return calls.call(frame, library(function), arguments)

    if type(layer := options.get(0)) is Instance:
        frame.heap.write(layer, _PATTERN, Native(run))
    return None


@model("einops.layers.torch.Rearrange einops.layers.torch.Reduce", "forward", on=Instance)
def _apply_layer(frame: Frame, layer: Instance, tensor: Value, /) -> Value:
    return calls.call_with(frame, layer.slots.get(_PATTERN, UNKNOWN), tensor)


for _name in ("Rearrange", "Reduce"):
    _build = partial(_build_layer, f"einops.{_name.lower()}")
    raw_model(f"einops.layers.torch.{_name}", "__init__")(_build)
passes_on(_BAR, "__enter__")
returns(_BAR, "update close refresh write set_description set_postfix set_postfix_str", None)
raw_model("beartype", "beartype")(transparent_decorator)
raw_model("jaxtyping", "jaxtyped")(transparent_decorator)
raw_model("typeguard", "typechecked")(transparent_decorator)
