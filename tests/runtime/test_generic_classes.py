"""A class that is generic in the stubs can be subscripted in a running program."""

import ast
import importlib
import re
from pathlib import Path
from typing import Any, Generic, TypeVar, get_args, get_origin

import pytest
import torch
from torch.utils.data import DataLoader

from typedtorch import Float32, Tensor, nn

STUBS = Path(__file__).parents[2] / "stubs"
T = TypeVar("T")


def generic_classes():
    """Each class of the stubs with type variables in its bases, with its module and their count."""
    for path in sorted((STUBS / "torch-stubs").rglob("*.pyi")):
        source = path.read_text()
        parts = path.relative_to(STUBS).with_suffix("").parts[1:]
        module = ".".join(("torch", *parts)).removesuffix(".__init__")
        variables = {"DType_co", "Shape_co"}
        variables.update(re.findall(r"^\s*(\w+) = [\w.]*(?:TypeVar|ParamSpec)\(", source, re.M))
        for header in re.findall(r"^\s*(class \w+\(.*\[.*\)):", source, re.M):
            (definition,) = ast.parse(f"{header}: ...").body
            names = {node.id for node in ast.walk(definition) if isinstance(node, ast.Name)}
            if names & variables:
                yield module, definition.name, len(names & variables)


def find(module, name):
    try:
        return getattr(importlib.import_module(module), name, None)
    except ImportError:
        return None


@pytest.mark.filterwarnings("ignore")
def test_every_generic_class_of_the_stubs():
    subscripted, refused = set(), set()
    for module, name, count in generic_classes():
        # Some exist only in the stubs, or only in another version of torch.
        if cls := find(module, name):
            try:
                cls[(Any,) * count if count > 1 else Any]
                subscripted.add(name)
            except TypeError:
                refused.add(cls)
    assert {"Tensor", "Parameter", "ModuleList", "DataLoader", "topk"} <= subscripted
    assert refused == {torch.dtype}
    with pytest.raises(TypeError, match="immutable"):
        torch.dtype.__class_getitem__ = None


def test_module_containers():
    class Blocks(nn.ModuleList[nn.ReLU]):
        pass

    assert get_args(nn.ModuleDict[nn.ReLU]) == (nn.ReLU,)
    assert len(Blocks([nn.ReLU()])) == 1
    assert type(nn.ModuleList[nn.ReLU]()) is nn.ModuleList


def test_data_loader_takes_one_argument_or_two():
    class Loader(DataLoader[T, Tensor[Float32]]):
        pass

    assert get_args(DataLoader[float, Tensor[Float32]]) == (float, Tensor[Float32])
    assert get_origin(DataLoader[float]) is DataLoader
    assert len(Loader[float]([1.0, 2.0])) == 2


def test_classes_that_were_generic_stay_as_they_were():
    class Plain(Generic[T]):
        pass

    for cls in (DataLoader, torch.futures.Future):
        assert type(cls[int]) is type(Plain[int])
