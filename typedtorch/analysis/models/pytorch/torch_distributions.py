"""`torch.distributions`."""

from functools import partial
from typing import Final

from typedtorch import rules
from typedtorch.analysis.interpreter import attributes, calls, operators
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import ranges
from typedtorch.analysis.models.hierarchy import DISTRIBUTION
from typedtorch.analysis.models.pytorch import device_results, torch_ops, torch_state
from typedtorch.analysis.models.pytorch.operands import Reading
from typedtorch.analysis.models.registry import model, raw_model
from typedtorch.analysis.values.atoms import UNKNOWN, Library, Value, is_constant
from typedtorch.analysis.values.devices import is_gpu
from typedtorch.analysis.values.objects import HELD, Instance
from typedtorch.analysis.values.tensors import Tensor
from typedtorch.rules.values import Call

_INDEPENDENT: Final = "torch.distributions.Independent"
# One that tells the device.
_PARAMETER: Final = "<parameter>"
_METHODS: Final = "sample rsample log_prob cdf entropy"
_ATTRIBUTES: Final = "mean stddev variance mode loc scale probs logits batch_shape event_shape"


@raw_model(DISTRIBUTION, "__init__")
def _initialise(frame: Frame, arguments: Arguments) -> Value:
    options = Reading().call(arguments.rest(), torch_state.state_of(frame))
    attributes.set_attribute(frame, arguments.get(0), HELD, options)
    if type(made := arguments.get(0)) is Instance and type(made.cls) is Library:
        ranges.check_distribution(frame, made.cls.name.rpartition(".")[2], arguments.rest())
    # A parameter on the CPU may be a 0-dim one beside others on a GPU.
    tensors = [each for each in arguments if type(each) is Tensor]
    is_whole = all(type(each) is Tensor or is_constant(each) for each in arguments.rest())
    placed = [each for each in tensors if is_gpu(each.device)] or tensors * is_whole
    if placed and len({each.device for each in placed}) == 1:
        attributes.set_attribute(frame, arguments.get(0), _PARAMETER, placed[0])
    return None


def _member(name: str, frame: Frame, arguments: Arguments) -> Value:
    distribution = arguments.get(0)
    if type(distribution) is not Instance or type(distribution.cls) is not Library:
        return frame.unknown()
    if type(options := distribution.slots.get(HELD)) is not Call:
        return frame.unknown()
    family = distribution.cls.name.removeprefix("torch.")
    rule = partial(rules.distribution_member, family, options, name)
    result = torch_ops.apply_rule(frame, rule, arguments.rest())
    if type(parameter := distribution.slots.get(_PARAMETER)) is Tensor and frame.run.is_reached:
        device_results.follow_distribution(
            frame, name, parameter, arguments.get(1, "value"), result
        )
    return result


@model(_INDEPENDENT, "__init__", on=Instance)
def _wrap(
    frame: Frame,
    wrapper: Instance,
    base_distribution: Value,
    reinterpreted_batch_ndims: Value,
    validate_args: Value = None,
) -> None:
    attributes.store(frame, wrapper, "base_dist", base_distribution)
    attributes.store(frame, wrapper, "reinterpreted_batch_ndims", reinterpreted_batch_ndims)


def _member_of_base(name: str, frame: Frame, arguments: Arguments) -> Value:
    wrapper = arguments.get(0)
    found = attributes.get_attribute(
        frame, attributes.get_attribute(frame, wrapper, "base_dist"), name
    )
    result = calls.call(frame, found, arguments.rest()) if name in _METHODS.split() else found
    if name not in ("log_prob", "entropy"):
        return result
    count = attributes.get_attribute(frame, wrapper, "reinterpreted_batch_ndims")
    if count == 0:
        return result
    dims = tuple(range(-count, 0)) if type(count) is int and count < 64 else UNKNOWN
    return torch_ops.call_method(frame, result, "sum", dims)


@model("torch.distributions torch.distributions.kl", "kl_divergence")
def _divergence(frame: Frame, p: Value, q: Value) -> Value:
    """It has one number for each member of the two batches, as their entropies do."""
    if not all(type(each) is Instance and type(each.cls) is Library for each in (p, q)):
        return frame.unknown()
    first, second = (calls.call_method(frame, each, "entropy") for each in (p, q))
    return operators.binary(frame, "sub", first, second)


for _name in _METHODS.split():
    raw_model(DISTRIBUTION, _name)(partial(_member, _name))
for _name in _ATTRIBUTES.split():
    raw_model(DISTRIBUTION, _name, kind="property")(partial(_member, _name))
for _name in ("sample", "rsample", "log_prob", "entropy"):
    raw_model(_INDEPENDENT, _name)(partial(_member_of_base, _name))
for _name in ("mean", "stddev", "variance", "mode"):
    raw_model(_INDEPENDENT, _name, kind="property")(partial(_member_of_base, _name))
