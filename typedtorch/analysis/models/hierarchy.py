"""The classes that have models, and which of them descends from which."""

import builtins
import collections.abc
import numbers
from functools import cache
from typing import Final

from typedtorch.analysis.models.registry import names_in, words
from typedtorch.rules import has_layer_rule

MODULE: Final = "torch.nn.Module"
# Classes of our own, which hold what all built-in layers and all distributions share.
LAYER: Final = "torch.nn.<layer>"
BATCH_NORM: Final = "torch.nn._BatchNorm"
DISTRIBUTION: Final = "torch.distributions.Distribution"
IMAGE: Final = "PIL.Image.Image"

# A dict whose keys are also its attributes.
SETTINGS: Final = "types.<settings>"
# Bases that add nothing to a class.
INERT_BASES: Final = frozenset({"builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol"})

_PARENTS: Final[dict[str, str]] = {
    name: parent
    for prefix, names, parent in (
        ("builtins", "object int float complex str bytes tuple list dict set frozenset", ""),
        ("builtins", "range slice type function iterator NoneType file", ""),
        ("builtins", "bool", "builtins.int"),
        ("collections", "OrderedDict defaultdict Counter", "builtins.dict"),
        ("collections", "deque", ""),
        ("typing", "NamedTuple", "builtins.tuple"),
        ("enum", "Enum", ""),
        ("types", "SimpleNamespace <names>", ""),
        ("argparse", "Namespace ArgumentParser _SubParsersAction", ""),
        ("pathlib", "Path", ""),
        ("pandas", "<table> <indexer>", ""),
        ("sklearn", "<scaler>", ""),
        ("torchtext.data", "<iterator> <batch>", ""),
        ("types", "<settings>", "builtins.dict"),
        ("easydict", "EasyDict", SETTINGS),
        ("munch", "Munch", SETTINGS),
        ("yacs.config", "CfgNode", SETTINGS),
        ("omegaconf", "DictConfig", SETTINGS),
        ("contextlib", "nullcontext suppress ExitStack", ""),
        ("tqdm", "tqdm", ""),
        ("numpy", "ndarray", ""),
        ("numpy.random", "Generator RandomState", ""),
        ("torch", "Tensor dtype device Generator autocast no_grad", ""),
        ("torch", "Size", "builtins.tuple"),
        ("torch.nn", "Parameter", "torch.Tensor"),
        ("torch.nn", "Module", ""),
        ("torch.nn", "<layer> Sequential ModuleList ModuleDict ParameterList", MODULE),
        ("torch.nn", "ParameterDict DataParallel DistributedDataParallel", MODULE),
        ("torch.nn", "_BatchNorm", LAYER),
        ("torch.nn", "ReLU6", "torch.nn.Hardtanh"),
        ("torch.nn", "NLLLoss2d", "torch.nn.NLLLoss"),
        ("torch.nn", "UpsamplingNearest2d UpsamplingBilinear2d", "torch.nn.Upsample"),
        ("torch.nn.utils.rnn", "PackedSequence", "builtins.tuple"),
        ("torch.utils.hooks", "RemovableHandle", ""),
        ("torch.autograd", "FunctionCtx", ""),
        ("torch.autograd", "Function", "torch.autograd.FunctionCtx"),
        ("torch.optim", "Optimizer", ""),
        ("torch.amp", "GradScaler", ""),
        ("torch.utils.data", "Dataset DataLoader", ""),
        ("torch.utils.data", "IterableDataset TensorDataset Subset", "torch.utils.data.Dataset"),
        ("torch.utils.data", "ConcatDataset", "torch.utils.data.Dataset"),
        ("torch.distributions", "Distribution", ""),
        ("torch.distributions", "Chi2", "torch.distributions.Gamma"),
        (
            "torch.distributions",
            "OneHotCategoricalStraightThrough",
            "torch.distributions.OneHotCategorical",
        ),
        ("PIL.Image", "Image", ""),
        ("torchvision.transforms", "Compose", ""),
        ("torchvision.datasets", "VisionDataset", "torch.utils.data.Dataset"),
        ("lightning", "LightningModule", MODULE),
        ("lightning", "LightningDataModule Trainer", ""),
        ("accelerate", "Accelerator DataLoaderShard", ""),
        ("transformers", "<tokenizer> <encoding> <output> <arguments> Trainer", ""),
        ("transformers", "Seq2SeqTrainer", "transformers.Trainer"),
        ("transformers", "<model>", MODULE),
        ("einops.layers.torch", "Rearrange Reduce", MODULE),
    )
    for name in names_in(prefix, names)
}
# A class of the program that derives from one of the others is taken to have an unknown base.
_SUBCLASSABLE: Final = (
    *("builtins.dict", "builtins.list", "collections.OrderedDict", "typing.NamedTuple", "enum."),
    *("torch.nn.", "torch.utils.data.", "torch.autograd.Function", "builtins.BaseException"),
    *("types.", "argparse.Namespace", "lightning.LightningDataModule", "transformers.Trainer"),
)
# No class that has a model descends from any class of these, bar those listed above.
_FOREIGN: Final = (
    *("numpy.", "PIL.", "pandas.", "scipy.", "torch.optim.", "torch.jit."),
    *("torch.fx.", "torch.distributed.", "enum."),
)
_FAMILIES_OF_DISTRIBUTIONS: Final = ("TransformedDistribution", "ExponentialFamily")
_UNTRANSFORMED: Final = (".Normal", ".Categorical", ".Independent", ".Bernoulli", ".Beta")
_TENSOR_PROTOCOLS: Final = ("Iterable", "Sized", "Container", "Collection", "Reversible")
_MODULE_ATTRIBUTES: Final = words(
    """training forward dump_patches call_super_init T_destination compile share_memory extra_repr
    to_empty xpu ipu mtia get_buffer get_extra_state get_parameter set_extra_state set_submodule
    _apply _buffers _compiled_call_impl _named_members _non_persistent_buffers_set _parameters
    _replicate_for_data_parallel _slow_forward _version _wrapped_call_impl _get_name
    _get_item_by_idx"""
)
_MODULE_WORDS: Final = ("hook", "state_dict")


@cache
def ancestors(name: str) -> tuple[str, ...]:
    """The class itself and its bases, nearest first; none for a class that has no model."""
    parent = _parent(name)
    return () if parent is None else (name, *ancestors(parent))


def _parent(name: str) -> str | None:
    if name in _PARENTS:
        return _PARENTS[name]
    package, _, last = name.rpartition(".")
    if package == "builtins" and isinstance(cls := getattr(builtins, last, None), type):
        is_error = issubclass(cls, BaseException) and cls is not BaseException
        return f"builtins.{cls.__mro__[1].__name__}" if is_error else ""
    if package == "torch.nn" and "BatchNorm" in last and has_layer_rule(f"nn.{last}"):
        return BATCH_NORM
    if package == "torch.nn" and has_layer_rule(f"nn.{last}"):
        if last.startswith(("LazyLinear", "LazyConv", "ZeroPad")):
            return name.replace("Lazy", "").replace("Zero", "Constant")
        return LAYER
    if package == "torch.distributions" and last[:1].isupper() and not last.endswith("Transform"):
        return DISTRIBUTION
    return None


def is_known_class(name: str) -> bool:
    return bool(ancestors(name)) or name in INERT_BASES


def is_followed_base(name: str) -> bool:
    """Whether the model also serves the program's subclasses."""
    is_followed = any(base.startswith(_SUBCLASSABLE) for base in ancestors(name))
    is_closed = name.startswith("torchvision.") or SETTINGS in ancestors(name)
    return name in INERT_BASES or (is_followed and not is_closed)


def is_concrete(name: str) -> bool:
    """Whether only a class that names it among its bases descends from it."""
    return is_known_class(name) or name.startswith(_FOREIGN)


@cache
def descends(name: str, wanted: str) -> bool | None:
    if (name, wanted) == ("omegaconf.DictConfig", "builtins.dict"):
        return False
    if wanted in ancestors(name) or wanted == "builtins.object":
        return True
    package, _, last = wanted.rpartition(".")
    if last in _FAMILIES_OF_DISTRIBUTIONS and DISTRIBUTION in ancestors(name):
        return False if name.endswith(_UNTRANSFORMED) and last.startswith("Transformed") else None
    if is_concrete(wanted) and not name.startswith(("PIL.", "pandas.")):
        return False if is_known_class(name) else None
    if package in ("collections.abc", "collections", "typing", "numbers"):
        return _follows_protocol(name, last)
    return False if package == "torch.nn" and MODULE not in ancestors(name) else None


def _follows_protocol(name: str, protocol: str) -> bool | None:
    wanted = getattr(collections.abc, protocol, None) or getattr(numbers, protocol, None)
    wanted = wanted or {"List": list, "Tuple": tuple, "Dict": dict}.get(protocol)
    if not isinstance(wanted, type):
        return None
    if "torch.Tensor" in ancestors(name):
        return protocol in _TENSOR_PROTOCOLS or protocol == "Hashable"
    for ancestor in ancestors(name):
        package, _, last = ancestor.rpartition(".")
        cls = type(None) if last == "NoneType" else getattr(builtins, last, None)
        if package == "builtins" and isinstance(cls, type):
            return issubclass(cls, wanted)
    return None


def lacks(name: str, attribute: str) -> bool:
    """Whether instances surely lack an attribute that the model of their class does not give."""
    if name == MODULE or name == "torch.nn.Sequential":
        return not (
            attribute in _MODULE_ATTRIBUTES or any(word in attribute for word in _MODULE_WORDS)
        )
    if name in ("builtins.dict", "builtins.list"):
        return not hasattr(getattr(builtins, name.rpartition(".")[2]), attribute)
    is_bare = name in ("argparse.Namespace", "types.SimpleNamespace", "torch.utils.data.Dataset")
    return is_bare and attribute not in ("_get_args", "_get_kwargs", "_is_protocol")
