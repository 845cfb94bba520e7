"""Finds the model, rule or constant behind a dotted name, and says what is known of the others."""

import builtins
import os
import sys
from functools import cache, partial
from typing import Final

from typedtorch.analysis.interpreter import classes
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models import hierarchy
from typedtorch.analysis.models.arrays import numpy_ops
from typedtorch.analysis.models.checks import device_checks
from typedtorch.analysis.models.pytorch import torch_ops
from typedtorch.analysis.models.registry import (
    CONSTANTS,
    DESCRIPTORS,
    MODELS,
    Model,
    library,
    words,
)
from typedtorch.analysis.project.modules import Location
from typedtorch.analysis.values import stand_ins
from typedtorch.analysis.values.atoms import NOTHING, UNKNOWN, Library, Value
from typedtorch.analysis.values.objects import HELD, Class, Descriptor, Instance
from typedtorch.rules.numpy import has_numpy_rule

# These read their arguments, and neither change nor keep them.
_HARMLESS: Final = (
    *("builtins.", "math.", "os.", "json.", "logging.", "warnings.", "pickle.", "time.", "re."),
    *("pprint.", "pathlib.", "sys.", "inspect.", "typing.", "csv.", "yaml.", "dataclasses."),
    *("numpy.", "matplotlib.", "seaborn.", "PIL.", "cv2.", "sklearn.", "scipy.", "pandas."),
    *("wandb.", "tensorboardX.", "torchsummary.", "loguru.", "statistics."),
    *("torch.", "torchvision.utils.", "einops.", "itertools.", "operator.", "copy.", "tqdm."),
)
_HARMFUL: Final = (
    *("torch.ao.", "torch.quantization.", "torch.nn.utils.", "torch.distributed.", "torch.fx."),
    *("torch.nn.SyncBatchNorm.", "torch.nn.Module.", "builtins.dict.", "builtins.list."),
    *("operator.setitem", "operator.delitem", "operator.i", "builtins.object."),
)
# These know nothing of torch, and give no tensors.
_PLAIN: Final = (
    *("numpy.", "pandas.", "scipy.", "sklearn.", "skimage.", "PIL.", "cv2.", "imageio.", "json."),
    *("h5py.", "xarray.", "scanpy.", "nibabel.", "librosa.", "soundfile.", "gym.", "gymnasium."),
)
# Their results lie where their operands do.
_COMPUTING: Final = ("torch.sparse.", "torch.nn.functional.", "torchvision.ops.")
# They are too large or too dynamic for their source to tell anything, or they have models.
_NEVER_READ: Final = words(
    """transformers lightning pytorch_lightning lightning_fabric accelerate datasets einops
    jaxtyping sklearn scipy wandb deepspeed triton ray tensorboardX beartype typeguard functorch
    torchgen safetensors huggingface_hub tqdm pytest torchtext"""
)
_VISION_PARTS: Final = ("datasets", "transforms", "utils", "io")
_TYPE_PACKAGES: Final = ("typing.", "collections.", "jaxtyping.", "numpy.typing.")
_GENERIC_CLASSES: Final = frozenset({"torch.Tensor", "torch.nn.Parameter", "numpy.ndarray"})


def member(frame: Frame, owner: Library, name: str) -> Value:
    found = _member(owner, name)
    if type(found) is Library:
        # The library may lack it, which matters only under a `try`.
        frame.run.hazards += bool(frame.run.expected) and not is_modelled(found)
        return frame.run.importer.state.slots.get(found.name, found)
    return found


@cache
def _member(owner: Library, name: str) -> Value:
    if name == "__name__":
        return owner.name.rpartition(".")[2] if hierarchy.is_known_class(owner.name) else UNKNOWN
    found = library(f"{owner.name}.{name}")
    if found.name in CONSTANTS:
        return CONSTANTS[found.name]
    method = method_of(owner, name)
    if type(method) is Descriptor:
        return classes.bind_to_class(method, owner)
    return method or found


def patch(frame: Frame, owner: Library, name: str, value: Value) -> None:
    patched = library(f"{owner.name}.{name}").name
    frame.heap.write(frame.run.importer.state, patched, UNKNOWN if value is NOTHING else value)


def patched(frame: Frame, owner: Library, name: str, default: Value) -> Value:
    """What the program has put in the place of a method."""
    return frame.run.importer.state.slots.get(f"{owner.name}.{name}", default)


@cache
def method_of(cls: Library, name: str) -> Library | Descriptor | None:
    for ancestor in hierarchy.ancestors(cls.name):
        if (full := f"{ancestor}.{name}") in MODELS:
            kind = DESCRIPTORS.get(full)
            return Descriptor(kind, library(full)) if kind else library(full)
    return None


def is_method(function: Library) -> bool:
    return function.name in MODELS and hierarchy.is_known_class(function.name.rpartition(".")[0])


def call_library(frame: Frame, callee: Library, arguments: Arguments) -> Value:
    return (_model_of(callee) or partial(_call_opaque, callee.name))(frame, arguments)


@cache
def _model_of(callee: Library) -> Model | None:
    name = callee.name
    if name in MODELS:
        is_inherited = name.startswith(("builtins.dict.", "builtins.list."))
        return partial(_on_held, MODELS[name]) if is_inherited else MODELS[name]
    if hierarchy.is_known_class(name) and method_of(callee, "__init__"):
        return lambda frame, arguments: classes.instantiate(frame, callee, arguments)
    if name.startswith(("torch.", "einops.")) and (op := torch_ops.op_named(name)):
        return lambda frame, arguments: torch_ops.call_op(frame, op, arguments)
    if name.startswith("numpy.") and has_numpy_rule(name):
        return lambda frame, arguments: numpy_ops.call_function(frame, name, arguments)
    return None


def _on_held(method: Model, frame: Frame, arguments: Arguments) -> Value:
    """An instance of a subclass of `dict` or `list` holds one."""
    if arguments.positional and type(first := arguments.positional[0]) is Instance:
        arguments = arguments.rest().after(first.slots.get(HELD, UNKNOWN))
    return method(frame, arguments)


def _call_opaque(name: str, frame: Frame, arguments: Arguments) -> Value:
    is_harmless = name.startswith(_HARMLESS) and not name.startswith(_HARMFUL)
    if name.startswith(_COMPUTING) and (gpu := device_checks.first_on_gpu(arguments)):
        return stand_ins.placed(frame.heap, frame.unknown(), gpu.device, gpu.device_site)
    if name.startswith(_PLAIN):
        frame.run.plain_data.add(frame.site)
    return frame.unknown() if is_harmless else frame.call_unknown(arguments)


def is_modelled(value: Library) -> bool:
    """Whether it is known to be a function or class, distinct from every other."""
    if value.name.startswith("numpy."):
        return value.name == "numpy.ndarray"
    return hierarchy.is_known_class(value.name) or _model_of(value) is not None


def is_type(value: Library) -> bool:
    name = value.name
    is_generic = name in _GENERIC_CLASSES or name == "numpy.dtype"
    return is_generic or name.startswith(_TYPE_PACKAGES) or hierarchy.is_known_class(name)


def may_have_more(order: tuple[Class | Library, ...], name: str) -> bool:
    """Whether a library's class among these may have an attribute that its model lacks."""
    return name.startswith("__") or any(
        type(cls) is Library and not hierarchy.lacks(cls.name, name) for cls in order
    )


def builtin(name: str) -> Library | None:
    is_builtin = hasattr(builtins, name) or name in ("reveal_type", "exit", "quit")
    return library(f"builtins.{name}") if is_builtin else None


def modelled_part(package: Location, name: str) -> Library | None:
    """The parts of an installed package whose models are used in place of their source."""
    is_vision = package.is_installed and os.path.basename(package.folder or "") == "torchvision"
    return library(f"torchvision.{name}") if is_vision and name in _VISION_PARTS else None


def is_never_read(package: str) -> bool:
    return package in _NEVER_READ


def is_always_present(package: str) -> bool:
    return package in sys.stdlib_module_names or package in ("torch", "typedtorch", "numpy")
