"""A second device for machines that have only a CPU.

Real kernels run on the CPU. A mark on a tensor's storage says that it lies on "cuda:0", and each
call is held to the rules that torch applies to a mix of devices. None of this uses the analysis.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any, Final
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._device import _device_constructors
from torch.utils._pytree import tree_leaves, tree_map_only

_GPU: Final = torch.device("cuda", 0)
_MARK: Final = "is_on_emulated_gpu"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Other operands lend a shape or are copied from any device. The result lies with the first.
_LENIENT: Final = _words(
    """copy_ fill_ index_fill_ view_as reshape_as expand_as resize_as_ ctc_loss new new_tensor
    _has_compatible_shallow_copy_type is_same_size result_type backward grad __set__ broadcast_to
    view reshape expand repeat split new_zeros new_ones new_full new_empty"""
)
# Not even a 0-dim operand may stay on the CPU.
_STRICT: Final = _words(
    """cat stack index_select embedding gather scatter scatter_ index_add index_add_ take
    masked_select equal nll_loss cross_entropy"""
)
# The position of the operand that has to be on the CPU, and whose results may be.
_ON_CPU: Final = {"numpy": 0, "__array__": 0, "pin_memory": 0, "_pack_padded_sequence": 1}
_PACKED: Final = _words("lstm gru rnn_tanh rnn_relu _pad_packed_sequence")
_COPIES: Final = _words("tensor as_tensor asarray")
# These parts of torch would start CUDA, or choose kernels that only it has.
_TOLD_THE_TRUTH: Final = ("torch.utils", "torch.amp", "torch._", "torch.storage")


class DeviceError(RuntimeError):
    pass


def is_on_gpu(tensor: torch.Tensor) -> bool:
    return getattr(_bearer(tensor), _MARK, False)


def _bearer(tensor: torch.Tensor) -> object:
    """Views share a storage, and so a device."""
    is_lazy = torch.nn.parameter.is_lazy(tensor)
    return tensor if is_lazy or tensor.layout != torch.strided else tensor.untyped_storage()


def _tensors_in(value: object) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def _placed(tensor: torch.Tensor, on_gpu: bool, sources: Sequence[torch.Tensor]) -> torch.Tensor:
    """A tensor that changes device is a copy."""
    if is_on_gpu(tensor) != on_gpu:
        is_shared = any(_bearer(each) is _bearer(tensor) for each in sources)
        tensor = tensor.clone() if is_shared else tensor
        setattr(_bearer(tensor), _MARK, on_gpu)
    return tensor


def _names_gpu(device: Any) -> bool:
    return isinstance(device, int) or torch.device(device).type == "cuda"


def _caller() -> str:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals["__name__"] in (__name__, "torch.overrides"):
        frame = frame.f_back
    return str(frame.f_globals["__name__"])


class _Devices(TorchFunctionMode):
    default: Any = None

    def set_default(self, device: Any) -> None:
        self.default = device

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs, name = dict(kwargs or {}), func.__name__
        if name == "__get__" and (answer := _read(func.__self__.__name__, args[0])) is not None:
            return answer
        if name in ("to", "cuda", "cpu", "type_as", "type"):
            return _move(func, args, kwargs)
        if name in ("device", "_parse_to"):
            return func(*args, **kwargs)
        operands = _tensors_in((args, kwargs))
        default = self.default if func in _device_constructors() else None
        if (device := default if kwargs.get("device") is None else kwargs["device"]) is not None:
            on_gpu = _names_gpu(device)
            kwargs["device"] = "cpu" if on_gpu else device
        else:
            on_gpu = _check(name, args, kwargs, operands)
        _check_generator(kwargs.get("generator"), on_gpu)
        result = func(*args, **kwargs)
        if isinstance(result, torch.Tensor):
            return _placed(result, on_gpu, operands)
        made = _tensors_in(result) if on_gpu else []
        for tensor in made[:1] if name.endswith(("_padded_sequence", "_packed_sequence")) else made:
            setattr(_bearer(tensor), _MARK, True)
        return result


def _read(attribute: str, tensor: torch.Tensor) -> object:
    if attribute in ("device", "is_cuda", "is_cpu") and is_on_gpu(tensor):
        caller = _caller()
        if attribute == "device":
            return None if caller.startswith(_TOLD_THE_TRUTH) else _GPU
        return None if caller.startswith("torch.") else attribute == "is_cuda"
    return None


def _move(func: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    name, (tensor, *given) = func.__name__, args
    if name in ("cuda", "cpu"):
        return _placed(tensor, name == "cuda", [tensor])
    if name == "type":
        wanted = given[0] if given else kwargs.get("dtype")
        if wanted is None or isinstance(wanted, torch.dtype):
            result = func(*args, **kwargs)
            if wanted is None:
                return result.replace("torch.", "torch.cuda.") if is_on_gpu(tensor) else result
            return _placed(result, is_on_gpu(tensor), [tensor])
        cls = wanted if isinstance(wanted, str) else f"{wanted.__module__}.{wanted.__name__}"
        return _placed(tensor.type(cls.replace(".cuda", "")), ".cuda" in cls, [tensor])
    if others := _tensors_in((given, kwargs)):
        return _placed(tensor.to(others[0].dtype), is_on_gpu(others[0]), [tensor])
    is_copy = kwargs.pop("copy", False)
    device, dtype, *_ = torch._C._nn._parse_to(*given, **kwargs)
    on_gpu = is_on_gpu(tensor) if device is None else _names_gpu(device)
    return _placed(tensor.to(dtype=dtype, copy=is_copy), on_gpu, [tensor])


def _check(name: str, args: Any, kwargs: dict[str, Any], operands: list[torch.Tensor]) -> bool:
    """Raises as torch would. Returns whether the result lies on the GPU."""
    if not any(map(is_on_gpu, operands)):
        return False
    if name in _ON_CPU:
        if is_on_gpu(operands[_ON_CPU[name]]) and not kwargs.get("force"):
            raise DeviceError(f"{name} needs a tensor on the CPU")
        return is_on_gpu(operands[0])
    if name in _COPIES:
        return isinstance(args[0], torch.Tensor)
    if name in _LENIENT:
        return is_on_gpu(operands[0])
    if name in ("__getitem__", "__setitem__"):
        return _check_index(*args)
    if name in _PACKED:
        operands = [each for each in operands if each.is_floating_point()]
    is_in_place = name.startswith("__i") or (name[-1] == "_" and name[-2] != "_")
    for tensor in operands:
        is_exempt = tensor.ndim == 0 and name not in _STRICT
        if not is_on_gpu(tensor) and (not is_exempt or (is_in_place and tensor is args[0])):
            raise DeviceError(f"{name} expected all tensors to be on the same device")
    return True


def _check_index(owner: torch.Tensor, index: object, value: object = None) -> bool:
    indices = [each for each in _tensors_in(index) if each.ndim]
    if not is_on_gpu(owner) and any(map(is_on_gpu, indices)):
        raise DeviceError("indices should be either on cpu or on the same device as the tensor")
    is_put = indices and isinstance(value, torch.Tensor) and value.numel() != 1
    if is_put and isinstance(value, torch.Tensor) and is_on_gpu(value) != is_on_gpu(owner):
        raise DeviceError("index_put expected all tensors to be on the same device")
    return is_on_gpu(owner)


class _Generator(torch.Generator):
    def __new__(cls, device: Any = "cpu") -> "_Generator":
        return super().__new__(cls)

    def __init__(self, device: Any = "cpu") -> None:
        setattr(self, _MARK, _names_gpu(device))

    @property
    def device(self) -> torch.device:  # type: ignore[override]
        return _GPU if getattr(self, _MARK) else super().device


def _check_generator(generator: object, on_gpu: bool) -> None:
    if generator is not None and getattr(generator, _MARK, False) != on_gpu:
        raise DeviceError("expected a generator of the same device type")


class _DataParallel(torch.nn.Module):
    """With one GPU, it only moves the module and the inputs there."""

    def __init__(self, module: torch.nn.Module, *options: Any, **named: Any) -> None:
        super().__init__()
        self.module = module.cuda()

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        args, kwargs = tree_map_only(torch.Tensor, lambda each: each.cuda(), (args, kwargs))
        return self.module(*args, **kwargs)


def _is_available() -> bool:
    return not _caller().startswith("torch.")


@contextmanager
def emulated_gpu() -> Iterator[None]:
    mode = _Devices()
    replacements: dict[str, object] = {
        "cuda.is_available": _is_available,
        "cuda.device_count": lambda: int(_is_available()),
        "cuda.current_device": lambda: 0,
        "cuda.set_device": lambda device: None,
        "cuda.synchronize": lambda device=None: None,
        "accelerator.current_accelerator": lambda check_available=False: (
            torch.device("cuda") if _is_available() else None
        ),
        "nn.DataParallel": _DataParallel,
        "set_default_device": mode.set_default,
        # Compiled code would drop the marks.
        "jit.script": lambda function: function,
        "Generator": _Generator,
    }
    with ExitStack() as stack:
        for name, replacement in replacements.items():
            stack.enter_context(mock.patch(f"torch.{name}", replacement))
        stack.enter_context(mode)
        yield


def real_or_emulated_gpu() -> AbstractContextManager[None]:
    return nullcontext() if torch.cuda.is_available() else emulated_gpu()
