"""What torch's kernels do with operands on two devices, for `emulated_gpu`.

A call is followed down to the kernels that it is made of, as on a real GPU. So the rules are few:
most kernels need one device, and pointwise ones also take a 0-dim input from the CPU.
"""

from collections.abc import Iterable
from typing import Any, Final

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


class DeviceError(RuntimeError):
    pass


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# They read their other operands from any device.
_COPYING: Final = words("copy fill resize_as _ctc_loss _pack_padded_sequence _pad_packed_sequence")
# By kernel, the parameters that take a 0-dim tensor from the CPU, where that is not every input
# of a pointwise kernel and none of another.
_SCALARS: Final = {
    **dict.fromkeys(words("mse_loss smooth_l1_loss floor_divide rsub"), words("self target other")),
    **dict.fromkeys(words("masked_fill index_fill"), words("value")),
}


def tensors_in(value: object) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def memory_of(tensor: torch.Tensor) -> object:
    """Views share a storage, and so a device."""
    is_lazy = torch.nn.parameter.is_lazy(tensor)
    return tensor if is_lazy or tensor.layout != torch.strided else tensor.untyped_storage()


class Kernels(TorchDispatchMode):
    """Checks the kernels of one call, given whether each of its operands is on the GPU."""

    def __init__(self, operands: Iterable[tuple[torch.Tensor, bool]]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._on_gpu = {memory_of(tensor): on_gpu for tensor, on_gpu in operands}

    def is_on_gpu(self, tensor: torch.Tensor) -> bool | None:
        """None for one that the call made from nothing, as it would beside the others."""
        return self._on_gpu.get(memory_of(tensor))

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        # Elsewhere autograd has taken the call apart already.
        if torch.is_inference_mode_enabled():
            with self:
                if (result := func.decompose(*args, **kwargs)) is not NotImplemented:
                    return result
        names = [parameter.name for parameter in func._schema.arguments]
        on_gpu = self._check(func, dict(zip(names, args, strict=False)) | kwargs)
        result = func(*args, **kwargs)
        for tensor in tensors_in(result) if on_gpu is not None else ():
            self._on_gpu.setdefault(memory_of(tensor), bool(on_gpu))
        return result

    def _check(self, kernel: Any, arguments: dict[str, Any]) -> bool | None:
        """Raises as torch would. Returns whether the results lie on the GPU."""
        name = kernel.overloadpacket.__name__.removesuffix("_")
        placed = [
            (parameter, tensor, on_gpu)
            for parameter, value in arguments.items()
            for tensor in tensors_in(value)
            if (on_gpu := self.is_on_gpu(tensor)) is not None
        ]
        if not placed or name in _COPYING or len({on_gpu for *_, on_gpu in placed}) == 1:
            return placed[0][2] if placed else None
        if name in ("index", "index_put"):
            return _check_index(name, placed)
        written = {each.name for each in kernel._schema.arguments if each.is_write}
        is_pointwise = torch.Tag.pointwise in kernel.tags or name.startswith("_foreach")
        scalars = _SCALARS.get(name, arguments if is_pointwise else ())
        for parameter, tensor, on_gpu in placed:
            if not on_gpu and (tensor.ndim or parameter not in scalars or parameter in written):
                raise DeviceError(f"{name} expected all tensors to be on the same device")
        return True


def _check_index(name: str, placed: list[tuple[str, torch.Tensor, bool]]) -> bool:
    *_, is_owner_on_gpu = placed[0]
    for parameter, tensor, on_gpu in placed:
        is_movable = not on_gpu if parameter == "indices" else not tensor.ndim
        if on_gpu != is_owner_on_gpu and not is_movable:
            raise DeviceError(f"{name} expected `{parameter}` on the device of the tensor")
    return is_owner_on_gpu
