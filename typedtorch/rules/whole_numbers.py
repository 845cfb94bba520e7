"""The parameters that take only ints, which `/` does not give, and those that divide others."""

from collections.abc import Iterable, Mapping
from typing import Final

from typedtorch.rules.arguments import size_of
from typedtorch.rules.problems import wrong_dtype, wrong_size
from typedtorch.rules.values import UNKNOWN, Items, Many, Scalar, Value

_OF_OPS: Final = frozenset(
    {
        *("size", "sizes", "shape", "dim", "dims", "dim0", "dim1", "start_dim", "end_dim"),
        *("length", "k", "chunks", "split_size", "split_size_or_sections", "split_sizes"),
        *("repeats", "steps", "num_samples", "num_classes", "num_groups", "normalized_shape"),
        *("kernel_size", "stride", "padding", "dilation", "groups", "output_padding", "pad"),
        *("output_size", "n_fft", "hop_length", "win_length", "window_length"),
        *("upscale_factor", "downscale_factor", "low", "high"),
    }
)
_OF_ONE_OP: Final = {"narrow": "start", "select": "index", "randperm": "n", "eye": "n"}
# These compute with the number in Python, and so may turn it into an int.
_LENIENT: Final = ("lp_pool", "fractional_max", "max_unpool", "local_response", "cross_map")
# What sizes a layer's weights.
OF_LAYERS: Final = (
    *("in_features", "out_features", "in_channels", "out_channels", "num_features"),
    *("num_embeddings", "embedding_dim", "input_size", "hidden_size", "embed_dim", "d_model"),
)
# The options of layers that are split into equal parts, with the option that counts the parts.
_SPLIT: Final = {
    "in_channels": "groups",
    "out_channels": "groups",
    "num_channels": "num_groups",
    "embed_dim": "num_heads",
    "d_model": "nhead",
}


def check_op(name: str, title: str, values: Mapping[str, Value]) -> None:
    if not name.startswith(_LENIENT):
        own = _OF_ONE_OP.get(name)
        require_ints(title, values, (each for each in values if each in _OF_OPS or each == own))


def require_ints(title: str, values: Mapping[str, Value], parameters: Iterable[str]) -> None:
    for parameter in parameters:
        if parameter in values and holds_float(value := values[parameter]):
            found = "is" if isinstance(value, Scalar) else "holds"
            raise wrong_dtype(
                f"{title} needs ints, but `{parameter}` {found} a Python float; "
                "divide with `//`, or use `int()`"
            )


def require_divisible(title: str, values: Mapping[str, Value]) -> None:
    for split, counting in _SPLIT.items():
        whole, parts = (size_of(values.get(name, UNKNOWN)) for name in (split, counting))
        if type(whole) is int and type(parts) is int and parts > 0 and whole % parts:
            raise wrong_size(
                f"{title} needs `{split}` to be a multiple of `{counting}`, "
                f"but they are {whole} and {parts}"
            )


def holds_float(value: Value) -> bool:
    if type(value) is Scalar:
        return value.kinds == {"float"}
    if type(value) is Items:
        return any(map(holds_float, value.items))
    return type(value) is Many and value.is_filled and holds_float(value.element)
