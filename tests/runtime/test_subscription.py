import copy
import pickle
import subprocess
import sys
from typing import Annotated, Any, Generic, Literal, Optional, TypeVar, get_args

import pytest
import torch
from beartype import beartype
from beartype.roar import BeartypeCallHintParamViolation
from torch.nn import Buffer, Parameter
from typing_extensions import TypeAliasType, Unpack

import typedtorch
from typedtorch import (
    Bool,
    Complex,
    DType,
    Float,
    Float32,
    Int,
    Int64,
    Rank0,
    Rank1,
    Rank2,
    Tensor,
    dtypes,
)
from typedtorch.runtime.tensor_types import TORCH_DTYPES

D = TypeVar("D", bound=DType)
FLOATS, INTS = torch.ones(2), torch.ones(2, dtype=torch.int64)


def test_every_dtype_of_torch_has_a_marker():
    ours = set(TORCH_DTYPES.values())
    assert ours == {value for value in vars(torch).values() if isinstance(value, torch.dtype)}


@pytest.mark.filterwarnings("ignore:ComplexHalf")
@pytest.mark.parametrize("name", [name for name in TORCH_DTYPES if name[0] != "q"])
def test_isinstance_agrees_with_torch(name):
    x = torch.empty(1, dtype=getattr(torch, name))
    exact = [m for m in dtypes.MARKERS.values() if isinstance(x, Tensor[getattr(typedtorch, m)])]
    assert [marker.lower() for marker in exact] == [name.replace("_", "")]
    assert isinstance(x, Tensor[DType])
    assert isinstance(x, Tensor[Float]) == x.is_floating_point()
    assert isinstance(x, Tensor[Complex]) == x.is_complex()
    assert isinstance(x, Tensor[Int]) == ("int" in name)


@pytest.mark.parametrize(
    ("shape", "ranks"),
    [
        (Rank0, [0]),
        (Rank2, [2]),
        (Rank1 | Rank2, [1, 2]),
        (tuple[Literal[1], int], [2]),
        (tuple[int, int, Unpack[tuple[int, ...]]], [2, 3]),
        (tuple[int, ...], [0, 1, 2, 3]),
        (Any, [0, 1, 2, 3]),
    ],
)
def test_isinstance_tests_the_rank(shape, ranks):
    assert [n for n in range(4) if isinstance(torch.ones([1] * n), Tensor[Float, shape])] == ranks


@pytest.mark.parametrize(
    "dtype", [Bool | Int64, Annotated[Int64, "ids"], TypeAliasType("Index", Bool | Int64)]
)
def test_other_spellings_of_a_dtype(dtype):
    assert isinstance(INTS, Tensor[dtype])
    assert not isinstance(FLOATS, Tensor[dtype])


def test_parameters_and_buffers():
    assert isinstance(Parameter(FLOATS), Parameter[Float32])
    assert isinstance(Parameter(FLOATS), Tensor[Float32])
    assert not isinstance(Parameter(FLOATS.double()), Parameter[Float32])
    assert not isinstance(FLOATS, Parameter[Float32])
    assert isinstance(Buffer(INTS), Buffer[Int64])
    assert not isinstance(1.0, Tensor[Float32])


def test_calling_gives_the_plain_class():
    assert type(Parameter[Float32](FLOATS)) is Parameter
    assert type(Tensor[Float32]([1.0])) is torch.Tensor


@pytest.mark.parametrize("dtype", [Float32, D])
def test_a_subclass_inherits_from_plain_tensor(dtype):
    class Image(Tensor[dtype]):
        pass

    assert Image.__bases__ == (torch.Tensor,)
    assert not isinstance(FLOATS, Image)
    assert isinstance(INTS.as_subclass(Image), Image)
    assert get_args(Image[Float32]) == (Float32,)


def test_a_generic_subclass_keeps_its_own_subscription():
    T = TypeVar("T")

    class Tagged(torch.Tensor, Generic[T]):
        pass

    assert get_args(Tagged[str]) == (str,)
    with pytest.raises(TypeError, match="Too many"):
        Tagged[str, str]


def test_type_variables_can_be_filled_in():
    class Rows(torch.utils.data.Dataset[Tensor[D]]):
        pass

    assert Tensor[D, Rank2][Float32] is Tensor[Float32, Rank2]
    assert list[Tensor[D]][Float32] == list[Tensor[Float32]]
    assert Optional[Tensor[D]][Float32] == Tensor[Float32] | None  # noqa: UP045
    assert get_args(Rows[Float32]) == (Float32,)


def test_repr_and_copy():
    assert repr(list[Tensor[Float32 | Int, Rank2]]) == "list[torch.Tensor[Float32 | Int, Rank2]]"
    assert copy.deepcopy(Tensor[Float32]) is Tensor[Float32]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (torch.int64, "a dtype marker such as Int64, got torch.int64"),
        (float, "a dtype marker such as Float32 or Int, got <class 'float'>"),
        ((Float32, 2), r"a shape such as Rank2 or tuple\[int, int\], got 2"),
        ((Float32, Rank1, Rank1), "got 3 arguments"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(TypeError, match=message):
        Tensor[arguments]


def test_dtype_objects_must_be_quoted():
    with pytest.raises(TypeError, match="not subscriptable"):
        torch.dtype[Float32]


def test_beartype_enforces_annotations():
    @beartype
    def embed(ids: Tensor[Int64, Rank1], masks: list[Tensor[Bool]] | None = None) -> Tensor[D]:
        return ids

    assert embed(INTS, [INTS.bool()]) is INTS
    for arguments in [(FLOATS,), (INTS[0],), (INTS, [INTS])]:
        with pytest.raises(BeartypeCallHintParamViolation):
            embed(*arguments)


def test_a_fresh_process_loads_pickles_and_stays_light():
    program = """
import pickle, sys, torch
before = set(sys.modules)
cls = pickle.loads(sys.stdin.buffer.read())
from typedtorch import Float32, checked, expect, from_blob, has_dtype
assert isinstance(torch.ones(2), cls) and not isinstance(torch.ones(()), cls)
assert not [name for name in set(sys.modules) - before if name.startswith("torch.")]
# Dynamo is imported after typedtorch here.
test = torch.compile(lambda x: (x + 1, isinstance(x, cls)), backend="eager", fullgraph=True)
assert test(torch.ones(2))[1] and not test(torch.ones(2).long())[1]
"""
    pickled = pickle.dumps(Tensor[Float32, Rank1])
    result = subprocess.run([sys.executable, "-c", program], input=pickled, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
