"""The public names that have no rule, and why. Their results have unknown dtype and shape."""

from fnmatch import fnmatchcase
from typing import Final

REASONS: Final = {
    "A kernel of one vendor or accelerator, so no rule can be tested on CPU": """
        torch.cudnn_* torch.miopen_* torch.mkldnn_* torch.batch_norm_backward_*
        torch.batch_norm_elemt torch.batch_norm_gather_stats* torch.batch_norm_stats
        nn.functional.grouped_mm nn.functional.scaled_mm nn.functional.scaled_grouped_mm
    """,
    "Works on weights packed for one quantization backend": """
        torch.fbgemm_* torch.quantized_*_cell torch.choose_qparams_optimized
    """,
    "The dtype is set elsewhere, out of the call's sight": """
        torch.from_dlpack Tensor.grad Tensor.module_load
    """,
    "Removed from torch or without a kernel: calling it raises": """
        torch.indices_copy
        Tensor.eig Tensor.lstsq Tensor.solve Tensor.symeig Tensor.reinforce
    """,
    "An operator of Python 2, which Python 3 never calls": """
        Tensor.__div__ Tensor.__idiv__ Tensor.__rdiv__
    """,
    "A protocol method, which other code calls": """
        Tensor.__array*__ Tensor.__deepcopy__ Tensor.__delitem__ Tensor.__dlpack__ Tensor.__new__
        Tensor.__setstate__ Tensor.__torch_*__
    """,
    "Returns no plain tensor, though torch does not declare that": """
        Tensor.const_data_ptr Tensor.dim_order Tensor.index Tensor.is_shared
        Tensor.register_*hook Tensor.storage torch.broadcast_shapes torch.get_device
        nn.functional.boolean_dispatch nn.functional.has_torch_function*
    """,
}


def reason_for(op: str) -> str | None:
    for reason, patterns in REASONS.items():
        if any(fnmatchcase(op, pattern) for pattern in patterns.split()):
            return reason
    return None
