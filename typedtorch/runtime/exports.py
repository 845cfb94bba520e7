"""What `typedtorch` has that torch has not, and where it is defined. Plain data."""

from typing import Final

from typedtorch.dtypes import FAMILIES, MARKERS, MAX_RANK

_MARKER_NAMES: Final = (
    "DType",
    *FAMILIES,
    *MARKERS.values(),
    *(f"Rank{rank}" for rank in range(MAX_RANK + 1)),
)

# Top-level name -> the module that defines it.
ADDITIONS: Final[dict[str, str]] = {
    **dict.fromkeys(_MARKER_NAMES, "typedtorch.runtime.markers"),
    "categorical": "typedtorch.runtime.sampling",
    "checked": "typedtorch.runtime.decorator",
    "expect": "typedtorch.runtime.checks",
    "from_blob": "typedtorch.runtime.buffers",
    "has_dtype": "typedtorch.runtime.checks",
    "seeded": "typedtorch.runtime.generators",
    "use_generator": "typedtorch.runtime.generators",
}

# Module of torch -> the module whose `__all__` replaces functions of it, adding `generator`.
WRAPPERS: Final[dict[str, str]] = {
    "torch": "typedtorch.runtime.wrappers.top_level",
    "torch.nn.functional": "typedtorch.runtime.wrappers.nn_functional",
    "torch.nn.init": "typedtorch.runtime.wrappers.nn_init",
    "torch.nn.utils": "typedtorch.runtime.wrappers.nn_utils",
    "torch.nn.utils.parametrizations": "typedtorch.runtime.wrappers.nn_utils_parametrizations",
    "torch.nn.utils.prune": "typedtorch.runtime.wrappers.nn_utils_prune",
    "torch.testing": "typedtorch.runtime.wrappers.testing",
}
# Those added here keep torch's signatures, so the stubs need not know of them.
ALL_WRAPPERS: Final = WRAPPERS | {
    "torch.utils.checkpoint": "typedtorch.runtime.wrappers.utils_checkpoint"
}

# The submodules that hold a wrapper or lead to one.
OVERLAID: Final = frozenset({*ALL_WRAPPERS, "torch.nn", "torch.utils"}) - {"torch"}
