"""A second device for machines that have only a CPU.

Real kernels run on the CPU. A mark on a tensor's storage says that it lies on "cuda:0", and each
call is held to the rules in `emulated_kernels`. None of this uses the analysis.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any, Final
from unittest import mock

import torch
from torch.nn.parameter import is_lazy
from torch.overrides import TorchFunctionMode
from torch.utils._device import _device_constructors
from torch.utils._pytree import tree_map_only

from .emulated_kernels import DeviceError, Kernels, memory_of, tensors_in, words

_GPU: Final = torch.device("cuda", 0)
_MARK: Final = "is_on_emulated_gpu"
# Other operands lend a shape or are copied from any device. The result lies with the first.
_LENIENT: Final = words(
    """new new_tensor _has_compatible_shallow_copy_type backward grad __set__ ctc_loss"""
)
# The position of the operand that has to be on the CPU, and whose results may be.
_ON_CPU: Final = {"numpy": 0, "__array__": 0, "pin_memory": 0, "_pack_padded_sequence": 1}
_COPIES: Final = words("tensor as_tensor asarray")
# These parts of torch would start CUDA, or choose kernels that only it has.
_TOLD_THE_TRUTH: Final = ("torch.utils", "torch.amp", "torch._", "torch.storage")


def is_on_gpu(tensor: torch.Tensor) -> bool:
    return getattr(memory_of(tensor), _MARK, False)


def _placed(tensor: torch.Tensor, on_gpu: bool, sources: Sequence[torch.Tensor]) -> torch.Tensor:
    """A tensor that changes device is a copy."""
    if is_on_gpu(tensor) != on_gpu:
        is_shared = any(memory_of(each) is memory_of(tensor) for each in sources)
        tensor = tensor.clone() if is_shared and not is_lazy(tensor) else tensor
        setattr(memory_of(tensor), _MARK, on_gpu)
    return tensor


def _names_gpu(device: Any) -> bool:
    return isinstance(device, int) or torch.device(device).type == "cuda"


def _caller() -> str:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__") in (__name__, "torch.overrides"):
        frame = frame.f_back
    return str(frame.f_globals.get("__name__"))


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
        operands = tensors_in((args, kwargs))
        default = self.default if func in _device_constructors() else None
        if (device := default if kwargs.get("device") is None else kwargs["device"]) is not None:
            on_gpu = _names_gpu(device)
            kwargs["device"] = "cpu" if on_gpu else device
        elif func in _device_constructors() and kwargs.get("out") is None and "sparse" not in name:
            on_gpu = name in _COPIES and isinstance(args[0], torch.Tensor) and is_on_gpu(args[0])
        else:
            return _call(func, args, kwargs, operands)
        _check_generator(kwargs.get("generator"), on_gpu)
        return _placed(func(*args, **kwargs), on_gpu, operands)


def _call(func: Any, args: Any, kwargs: dict[str, Any], operands: list[torch.Tensor]) -> Any:
    name, places = func.__name__, list(map(is_on_gpu, operands))
    if name in _ON_CPU and places[_ON_CPU[name] :][:1] == [True] and not kwargs.get("force"):
        raise DeviceError(f"{name} needs a tensor on the CPU")
    _check_generator(kwargs.get("generator"), any(places))
    if not any(places):
        return func(*args, **kwargs)
    kernels = Kernels(zip(operands, places, strict=True))
    with nullcontext() if all(places) or name in _LENIENT else kernels:
        result = func(*args, **kwargs)
    made = tensors_in(result)
    for tensor in made[:1] if name.endswith(("_padded_sequence", "_packed_sequence")) else made:
        on_gpu = kernels.is_on_gpu(tensor)
        setattr(memory_of(tensor), _MARK, places[0] if on_gpu is None else on_gpu)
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
    if others := tensors_in((given, kwargs)):
        return _placed(tensor.to(others[0].dtype), is_on_gpu(others[0]), [tensor])
    _, *flags = [each for each in given if isinstance(each, bool)] or [False]
    is_copy = kwargs.pop("copy", any(flags))
    device, dtype, *_ = torch._C._nn._parse_to(*given[: len(given) - len(flags)], **kwargs)
    on_gpu = is_on_gpu(tensor) if device is None else _names_gpu(device)
    return _placed(tensor.to(dtype=dtype, copy=is_copy), on_gpu, [tensor])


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
