"""Return types that torch leaves out or gets wrong. Parameters stay as open as they were.

With a return type, a call no longer counts as untyped under `mypy --strict`.
"""

import ast
from collections.abc import Iterator
from fnmatch import filter as matching
from typing import Final

from typedtorch.stub_generator import fragments
from typedtorch.stub_generator.model import Function, Stubs

_HANDLE: Final = "torch.utils.hooks.RemovableHandle"
_AVERAGING: Final = "collections.abc.Callable[..., Any]"

# Pattern for modules -> result -> patterns for their functions and methods. `Any` is for a result
# that depends on the arguments.
_RETURNS: Final = {
    "torch._tensor": {
        "Tensor": """
            *.istft *.module_load *.new *.norm *.resize *.resize_as *.stft *.to_sparse_coo
            *.unflatten
        """,
        # Submodules are typed `Tensor | Module`, so a loop over one must not yield tensors.
        "Iterator[Any]": "*.__iter__",
        "Self": "*.share_memory_",
        "None": "*.backward",
        "bool": "*.is_shared",
        "int": "*.__hash__ *.__len__",
        "tuple[Tensor, ...]": "*.split",
        _HANDLE: "*.register_hook *.register_post_accumulate_grad_hook",
    },
    "torch._C._VariableFunctions": {
        "tuple[Tensor, ...]": "split_copy split_with_sizes_copy unbind_copy"
    },
    "torch._tensor_str": {"None": "set_printoptions"},
    "torch.autograd.function": {"Any": "Function.apply"},
    "torch.autograd.functional": {"Any": "hessian hvp jacobian jvp vhp vjp"},
    "torch.backends.cuda": {"bool": "is_built"},
    "torch.backends.cudnn": {"bool": "is_available", "int | Any": "version"},
    "torch.compiler": {"Any": "disable"},
    "torch.cuda.nvtx": {"int": "range_pop range_push"},
    "torch.cuda.streams": {
        "Self": "*.__new__",
        "bool": "Event.query",
        "float": "Event.elapsed_time",
    },
    "torch.distributions.*": {
        "Tensor": "*.cdf *.entropy *.enumerate_support *.icdf *.log_prob *.rsample *.sample",
        "Self": "*.expand",
        # A transform may be given numbers.
        "Tensor | Any": "*.log_abs_det_jacobian",
    },
    "torch.functional": {
        "Tensor": "block_diag chain_matmul norm tensordot",
        "Size": "broadcast_shapes",
        "tuple[Tensor, ...]": "broadcast_tensors",
        "Any": "atleast_?d",
    },
    "torch.hub": {"Any": "load"},
    "torch.jit._serialization": {"Any": "load"},
    "torch.jit._trace": {"Any": "trace", "bool": "is_tracing"},
    "torch.multiprocessing": {"None": "set_sharing_strategy"},
    "torch.multiprocessing.spawn": {"Any": "spawn start_processes"},
    "torch.nn.modules.batchnorm": {"Any": "*.convert_sync_batchnorm"},
    "torch.nn.modules.sparse": {"Self": "Embedding.from_pretrained"},
    "torch.nn.parallel.distributed": {
        "Self": "DistributedDataParallel.train",
        "Any": "DistributedDataParallel.forward",
    },
    "torch.nn.utils.init": {"Any": "skip_init"},
    "torch.optim.lbfgs": {"Any": "LBFGS.step"},
    "torch.optim.swa_utils": {_AVERAGING: "get_*_avg_fn"},
    "torch.utils.checkpoint": {"Any": "checkpoint_sequential"},
}


def _functions(statements: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, Function]]:
    for statement in statements:
        if isinstance(statement, Function):
            yield f"{prefix}{statement.name}", statement
        elif isinstance(statement, ast.ClassDef):
            yield from _functions(statement.body, f"{statement.name}.")


def add_return_types(stubs: Stubs) -> None:
    for modules, results in _RETURNS.items():
        for module in matching(stubs, modules):
            declared = [line for group in stubs[module].declarations.values() for line in group]
            for name, function in _functions(declared):
                for result, patterns in results.items():
                    if any(matching([name], pattern) for pattern in patterns.split()):
                        function.returns = fragments.parse_type(result)
