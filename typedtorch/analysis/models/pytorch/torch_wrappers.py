"""What wraps a module or a function: compilers, parallelism, checkpoints and `vmap`."""

from typing import Final

from typedtorch.analysis.interpreter import attributes, calls, classes, iteration, subscripts
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks.torch_gradients import REPARAMETRIZED
from typedtorch.analysis.models.frameworks import batches
from typedtorch.analysis.models.python.standard_library import transparent_decorator
from typedtorch.analysis.models.pytorch import torch_ops, torch_state
from typedtorch.analysis.models.registry import library, model, passes_on, raw_model, returns
from typedtorch.analysis.values.atoms import (
    ANY_INT,
    DEVICE,
    UNKNOWN,
    Repeated,
    Value,
    dim_of,
    number_of,
)
from typedtorch.analysis.values.containers import List
from typedtorch.analysis.values.devices import CHOSEN, as_device
from typedtorch.analysis.values.objects import Instance, Native
from typedtorch.analysis.values.tensors import Tensor
from typedtorch.dtypes import FLOATS
from typedtorch.rules.shapes.axes import size_at
from typedtorch.rules.sizes import Dim, ceil_divide
from typedtorch.rules.values import TensorValue

_PARALLEL: Final = "torch.nn.DataParallel torch.nn.DistributedDataParallel"
# Where a wrapper puts the inputs.
_TARGET: Final = "<target>"
# How many GPUs it is told to use, of which each gets a part of the batch.
_PARTS: Final = "<parts>"
_CHECKPOINT_OPTIONS: Final = frozenset(
    {
        "use_reentrant",
        "preserve_rng_state",
        "context_fn",
        "determinism_check",
        "debug",
        "early_stop",
    }
)


@raw_model("torch", "compile checked")
@raw_model("torch.jit", "script export ignore unused script_if_tracing")
@raw_model("torch.compiler torch._dynamo", "disable")
def _compile(frame: Frame, arguments: Arguments) -> Value:
    return arguments.get(0) if arguments.positional else transparent_decorator(frame, arguments)


@raw_model(_PARALLEL, "__init__")
def _hold_module(frame: Frame, arguments: Arguments) -> Value:
    """`DataParallel` puts the module on the GPU. The other moves inputs only with `device_ids`."""
    wrapper, module = arguments.get(0), arguments.get(1, "module")
    attributes.set_attribute(frame, wrapper, "module", module)
    is_split = classes.is_instance(wrapper, library("torch.nn.DataParallel")) is True
    attributes.set_attribute(frame, wrapper, _TARGET, CHOSEN if is_split else DEVICE)
    if is_split:
        calls.call_method(frame, module, "cuda")
        gpus = arguments.get(2, "device_ids")
        count = iteration.length_of(frame, gpus) if isinstance(gpus, List | tuple | range) else 1
        attributes.set_attribute(frame, wrapper, _PARTS, count)
    return None


@raw_model("torch.optim.swa_utils", "AveragedModel")
def _average(frame: Frame, arguments: Arguments) -> Value:
    copied = calls.call_with(frame, library("copy.deepcopy"), arguments.get(0, "model"))
    calls.call_method(frame, copied, "to", DEVICE)
    return calls.call_with(frame, library("torch.nn.DistributedDataParallel"), copied)


@raw_model(_PARALLEL, "forward")
def _forward_in_parallel(frame: Frame, arguments: Arguments) -> Value:
    wrapper, given = arguments.get(0), arguments.rest()
    target = wrapper.slots.get(_TARGET, DEVICE) if type(wrapper) is Instance else DEVICE
    parts = wrapper.slots.get(_PARTS) if type(wrapper) is Instance else None
    is_shared = type(parts) is int and parts > 1

    def scatter(value: Value) -> Value:
        placed = batches.moved(frame, as_device(target), value, opens_objects=False)
        return _rebatched(frame, placed, dim_of(parts)) if is_shared else placed

    keywords = {name: scatter(value) for name, value in given.keywords.items()}
    moved = Arguments(
        tuple(map(scatter, given.positional)),
        keywords,
        scatter(given.more),
        given.has_more_keywords,
    )
    result = calls.call(frame, attributes.get_attribute(frame, wrapper, "module"), moved)
    result = _rebatched(frame, result, None) if is_shared else result
    # With several GPUs, `DataParallel` gathers one scalar from each into a vector.
    return _gathered(frame, result) if target is CHOSEN else result


@raw_model("torch.nn.parallel", "data_parallel")
def _call_in_parallel(frame: Frame, arguments: Arguments) -> Value:
    module, inputs = arguments.get(0, "module"), arguments.get(1, "inputs")
    if not isinstance(inputs, tuple | Tensor) or arguments.get(5, "module_kwargs") is not None:
        return frame.call_unknown(arguments)
    given = inputs if isinstance(inputs, tuple) else (inputs,)
    moved = (batches.moved(frame, CHOSEN, each, opens_objects=False) for each in given)
    return _gathered(frame, calls.call_with(frame, module, *moved))


def _rebatched(frame: Frame, value: Value, parts: Dim) -> Value:
    """The first of so many parts of a batch. Without `parts`, its size is unknown."""
    if type(value) is tuple:
        return tuple(_rebatched(frame, each, parts) for each in value)
    if type(value) is Tensor and value.facts.rank:
        size = ceil_divide(size_at(value.facts.shape, 0), parts)
        return subscripts.get_item(frame, value, slice(number_of(size)))
    return value


def _gathered(frame: Frame, result: Value) -> Value:
    if type(result) is tuple:
        return tuple(_gathered(frame, each) for each in result)
    if type(result) is Tensor and result.facts.rank == 0:
        return Tensor(frame.heap, TensorValue(result.facts.dtypes), result.dtype_site)
    return result


@raw_model("torch.utils.checkpoint", "checkpoint")
def _checkpoint(frame: Frame, arguments: Arguments) -> Value:
    given = arguments.rest().without(*_CHECKPOINT_OPTIONS)
    run, before = frame.run, frame.run.checkpointed_since
    frame.heap.clock += 1
    run.checkpointed_since = before if frame.code.uses_typedtorch else frame.heap.clock
    try:
        return calls.call(frame, arguments.get(0), given)
    finally:
        run.checkpointed_since = before


@raw_model("torch.utils.checkpoint", "checkpoint_sequential")
def _checkpoint_sequential(frame: Frame, arguments: Arguments) -> Value:
    sequential = calls.call_with(frame, library("torch.nn.Sequential"))
    calls.call_method(frame, sequential, "extend", arguments.get(0, "functions"))
    return calls.call_with(frame, sequential, arguments.get(2, "input"))


@model("torch", "vmap")
def _vectorise(
    frame: Frame, func: Value, in_dims: Value = 0, out_dims: Value = 0, randomness: Value = None
) -> Value:
    def run(frame: Frame, arguments: Arguments) -> Value:
        given = arguments.positional
        dims = in_dims if isinstance(in_dims, tuple) else (in_dims,) * len(given)
        if arguments.is_open or len(dims) != len(given) or type(out_dims) is not int:
            return frame.call_unknown((func, *arguments))
        counts: list[Dim] = []
        rows = (_row(frame, value, dim, counts) for value, dim in zip(given, dims, strict=True))
        result = calls.call(frame, func, arguments.with_positional(*rows))
        return _stack(frame, result, out_dims, next(filter(None, counts), None))

    return Native(run, holds=(func,))


def _row(frame: Frame, value: Value, dim: Value, counts: list[Dim]) -> Value:
    if dim is None:
        return value
    if type(value) is not Tensor or type(dim) is not int:
        return UNKNOWN
    counts.append(dim_of(torch_ops.call_method(frame, value, "size", dim)))
    return torch_ops.call_method(frame, value, "select", dim, ANY_INT)


def _stack(frame: Frame, result: Value, dim: int, count: Dim) -> Value:
    if type(result) is tuple:
        return tuple(_stack(frame, each, dim, count) for each in result)
    if type(result) is not Tensor:
        return UNKNOWN
    return calls.call_with(frame, library("torch.stack"), Repeated(result, True, count), dim)


@raw_model("torch.nn.utils", "clip_grad_norm_ clip_grad_norm")
def _clip_gradients(frame: Frame, arguments: Arguments) -> Value:
    return Tensor(frame.heap, TensorValue(FLOATS, ()), frame.site)


@raw_model("torch.amp torch.cuda.amp torch", "GradScaler")
def _scaler(frame: Frame, arguments: Arguments) -> Value:
    return Instance(frame.heap, library("torch.amp.GradScaler"), frame.site)


@model("torch.amp.GradScaler", "scale")
def _scale(frame: Frame, scaler: Value, outputs: Value) -> Value:
    shape = outputs.facts.shape if type(outputs) is Tensor else None
    return UNKNOWN if shape is None else Tensor(frame.heap, TensorValue(None, shape), frame.site)


@raw_model("torch", "use_generator")
def _use_generator(frame: Frame, arguments: Arguments) -> Value:
    return torch_state.gradient_mode(frame, None)


returns("torch.nn.DistributedDataParallel", "update_parameters", None)


@raw_model("torch.nn.utils torch.nn.utils.parametrizations", "weight_norm spectral_norm")
def _normalise_weight(frame: Frame, arguments: Arguments) -> Value:
    if type(module := arguments.get(0, "module", frame.unknown())) is Instance:
        frame.heap.write(module, REPARAMETRIZED, True)
    return module


passes_on("torch.nn.SyncBatchNorm", "convert_sync_batchnorm", "module")
passes_on("torch.nn.utils", "remove_weight_norm remove_spectral_norm", "module")
returns("torch.nn.utils", "clip_grad_value_ parameters_to_vector", UNKNOWN)
returns("torch.amp.GradScaler", "step update unscale_", None)
