"""Runs one random op from a given generator, whether or not its kernel takes one."""

import threading
from typing import Any

import torch
from torch import Generator, Tensor

from typedtorch.runtime.torch_internals.dispatch import (
    Arguments,
    RandomOp,
    cuda_dropout,
    is_making_dtensor,
    runs_ops_itself,
)

# Marked as random, but they only choose a kernel, or reuse a seed that was drawn earlier.
_NEVER_DRAW = frozenset(
    {
        "_cudnn_init_dropout_state",
        "_fill_mem_eff_dropout_mask_",
        "_fused_sdp_choice",
        "_nested_tensor_softmax_with_shape",
    }
)
# Their masks come from a state that the vendor's library keeps from call to call.
_KEEP_OWN_STATE = frozenset({"_cudnn_rnn", "miopen_rnn"})

_global_state_lock = threading.RLock()


def _tensors(arguments: Arguments) -> list[Tensor]:
    return [value for value in arguments.values() if isinstance(value, Tensor)]


def is_jagged(arguments: Arguments) -> bool:
    return any(runs_ops_itself(t) and t.layout is torch.jagged for t in _tensors(arguments))


def device_of(arguments: Arguments) -> torch.device:
    """The device on which a call draws."""
    devices = [tensor.device for tensor in _tensors(arguments) if tensor.device.type != "cpu"]
    return arguments.get("device") or (devices[0] if devices else torch.device("cpu"))


def draws(op: RandomOp, arguments: Arguments) -> bool:
    """Whether a call uses random numbers at all."""
    if op.with_generator is not None:
        return True
    if op.name in _NEVER_DRAW or op.name.endswith("_backward") or arguments.get("train") is False:
        return False
    if "attention" in op.name and op.op.namespace == "aten":
        return bool(arguments.get("dropout_p"))
    return bool(arguments.get("dropout", True))


def run(op: RandomOp, arguments: Arguments, generator: Generator) -> Any:
    if arguments.get("generator") is None and any(map(runs_ops_itself, _tensors(arguments))):
        # A subclass may know no other op than this one. DTensor also reads the global state, to
        # give each shard its own numbers.
        return _run_on_global_state(op, arguments, generator)
    if op.name in ("rand", "randn") and is_making_dtensor():
        raise RuntimeError(
            f"DTensor's {op.name} would give every shard the same numbers from a generator; "
            f"call {op.name}_like on an empty DTensor instead"
        )
    if op.with_generator is not None:
        return op.with_generator(**arguments | {"generator": generator})
    if op.name in _KEEP_OWN_STATE:
        raise RuntimeError(
            f"dropout inside {op.name} cannot draw from a generator; "
            "run the layer under torch.backends.cudnn.flags(enabled=False)"
        )
    if op.name == "native_dropout":
        input, keep = arguments["input"], 1 - arguments["p"]
        if input.numel() == 0:
            return op.op(**arguments)
        if input.is_cpu and not input.is_nested:
            mask = torch.empty_like(input, dtype=torch.bool).bernoulli_(keep, generator=generator)
            return input.mul(mask).mul_(1 / keep if keep else 0.0), mask
        if input.is_cuda and not input.is_nested:
            return cuda_dropout(input, keep, generator) if keep else op.op(**arguments)
    return _run_on_global_state(op, arguments, generator)


def _run_on_global_state(op: RandomOp, arguments: Arguments, generator: Generator) -> Any:
    device = device_of(arguments)
    backend: Any = torch if device.type == "cpu" else torch.get_device_module(device)
    where = () if device.type == "cpu" else (device,)
    with _global_state_lock:
        global_state = backend.get_rng_state(*where)
        backend.set_rng_state(generator.get_state(), *where)
        try:
            return op.op(**arguments)
        finally:
            advanced = backend.get_rng_state(*where)
            backend.set_rng_state(global_state, *where)
            # Last, since `generator` may be the global one.
            generator.set_state(advanced)
