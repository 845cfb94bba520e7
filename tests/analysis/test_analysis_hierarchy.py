"""The table of classes that have models, against the real classes."""

import argparse
import itertools
import pkgutil
import types

import pytest
import torch
from torch import nn

from typedtorch.analysis.analyzer import Analyzer
from typedtorch.analysis.models import hierarchy, libraries
from typedtorch.analysis.models.registry import library
from typedtorch.analysis.project.project import Project
from typedtorch.settings import Settings

# Classes that have no importable name, or another one than in the table.
# The tests of each framework compare these with the real ones.
FRAMEWORKS = ("torchvision.", "lightning.", "accelerate.", "transformers.", "torchtext.")
RENAMED = {
    "builtins.function": types.FunctionType,
    "builtins.NoneType": types.NoneType,
    "torch.nn.DistributedDataParallel": nn.parallel.DistributedDataParallel,
    "torch.autograd.FunctionCtx": torch.autograd.function.FunctionCtx,
    "torch.nn._BatchNorm": nn.modules.batchnorm._BatchNorm,
}
STAND_INS = {
    "builtins.iterator",
    "types.<names>",
    "pandas.<table>",
    "pandas.<indexer>",
    "sklearn.<scaler>",
    "builtins.file",
    "typing.NamedTuple",
    hierarchy.LAYER,
    hierarchy.SETTINGS,
}
PROTOCOLS = [
    *(
        f"collections.abc.{name}"
        for name in ("Iterable", "Sequence", "Mapping", "Sized", "Callable")
    ),
    *(f"numbers.{name}" for name in ("Number", "Integral", "Real")),
]


def real_class(name):
    return RENAMED.get(name) or pkgutil.resolve_name(name)


@pytest.fixture(scope="module")
def classes():
    # An analyzer registers the models.
    Analyzer(Project([], Settings()), observe=False)
    exported = [
        f"{each.__name__}.{name}" for each in (nn, torch.distributions) for name in dir(each)
    ]
    errors = [f"builtins.{name}" for name in ("KeyError", "LookupError", "NotImplementedError")]
    names = {*hierarchy._PARENTS, *filter(hierarchy.ancestors, exported), *errors} - STAND_INS
    return {name: real_class(name) for name in sorted(names) if not name.startswith(FRAMEWORKS)}


def test_each_name_is_a_class(classes):
    assert len(classes) > 200
    assert [name for name, cls in classes.items() if not isinstance(cls, type)] == []


def test_a_class_descends_from_another_only_if_it_really_does(classes):
    wanted = classes | {name: real_class(name) for name in PROTOCOLS}
    wrong = [
        (name, base)
        for name, base in itertools.product(classes, wanted)
        if hierarchy.descends(name, base) not in (None, issubclass(classes[name], wanted[base]))
    ]
    assert wrong == []


@pytest.mark.usefixtures("classes")
@pytest.mark.parametrize(
    ("name", "instance"),
    [
        ("torch.nn.Module", nn.Module()),
        ("torch.nn.Sequential", nn.Sequential()),
        ("torch.utils.data.Dataset", torch.utils.data.Dataset()),
        ("argparse.Namespace", argparse.Namespace()),
        ("builtins.dict", {}),
        ("builtins.list", []),
    ],
)
def test_no_real_attribute_is_taken_to_be_missing(name, instance):
    cls = library(name)
    missing = [
        attribute
        for attribute in dir(instance)
        if not libraries.method_of(cls, attribute)
        # transformers, which other tests import, adds this one to every module.
        and attribute != "smart_apply"
        and not libraries.may_have_more((cls,), attribute)
    ]
    assert missing == []
    assert not libraries.may_have_more((cls,), "backbone")
