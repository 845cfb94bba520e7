import importlib.util
import itertools
import sys
import textwrap

import pytest

PRELUDE = """
import dataclasses
from collections.abc import Sequence
from typing import Any, List, NamedTuple, Optional, Tuple, TypeVar, Union, cast

import torch
from typedtorch import Float, Float32, Float64, Int64, Rank1, Rank2, Tensor, checked

D = TypeVar("D", bound=Float)
S = TypeVar("S", bound=tuple[int, ...])
Weights = Tensor[Float32, Rank2]
"""
_numbers = itertools.count()


@pytest.fixture(params=["", "from __future__ import annotations"], ids=["evaluated", "postponed"])
def load_source(request, tmp_path, monkeypatch):
    """Import source text as a module with a file, with and without postponed annotations."""

    def load(source):
        name = f"loaded_source_{next(_numbers)}"
        path = tmp_path / f"{name}.py"
        path.write_text(request.param + PRELUDE + textwrap.dedent(source))
        spec = importlib.util.spec_from_file_location(name, path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, name, module)
        spec.loader.exec_module(module)
        return module

    load.is_postponed = bool(request.param)
    return load
