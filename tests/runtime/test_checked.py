import asyncio
import functools
import inspect
import pickle
import re

import pytest
import torch

from typedtorch import Float32, Tensor, checked

F32, F64, I64 = (torch.ones(2, dtype=d) for d in (torch.float32, torch.float64, torch.int64))


def refuses(message):
    return pytest.raises(TypeError, match=re.escape(message))


def test_arguments_and_result(load_source):
    pick = load_source("""
        @checked
        def pick(p: Tensor[Float, Rank1], result: object, count: int = 1) -> Tensor[Int64]:
            return result
    """).pick
    assert pick(F64, I64, count="not about tensors") is I64
    with refuses("pick(): p: expected Float, got Int64"):
        pick(I64, I64)
    with refuses("pick(): p: expected Rank1, got Rank0"):
        pick(p=F32[0], result=I64)
    with refuses("pick(): p: expected Tensor[Float, Rank1], got list"):
        pick([1.0], I64)
    with refuses("pick(): result: expected Int64, got Float32"):
        pick(F32, F32)
    with refuses("missing 2 required positional arguments"):
        pick()


def test_type_variables_hold_within_one_call(load_source):
    mix = load_source("""
        @checked
        def mix(a: Tensor[D, S], b: list[Tensor[D, S]] | None, result) -> Tensor[D]:
            return result
    """).mix
    assert mix(F32, [F32], F32) is F32
    assert mix(F64, None, F64) is F64
    with refuses("a: expected Float, got Int64"):
        mix(I64, None, I64)
    with refuses("b[1]: expected Float32 (what D already stands for), got Float64"):
        mix(F32, [F32, F64], F32)
    with refuses("b[0]: expected Rank1 (what S already stands for), got Rank0"):
        mix(F32, [F32[0]], F32)
    with refuses("result: expected Float32 (what D already stands for), got Float64"):
        mix(F32, None, F64)


def test_a_failed_option_binds_nothing(load_source):
    module = load_source("""
        @checked
        def f(a: Tensor[D, Rank2] | Tensor[Float32], b: Tensor[D]) -> None: ...
    """)
    assert module.f(F32, F64) is None


def test_kinds_of_type_variable(load_source):
    f = load_source("""
        Either = TypeVar("Either", Float32, Int64)
        Quoted = TypeVar("Quoted", bound="Float")
        Whole = TypeVar("Whole", bound=Tensor[Float])

        @checked
        def f(a: Tensor[Either] = None, b: Tensor[Quoted] = None, c: Whole = None) -> None: ...
    """).f
    f(I64, F64, F32)
    with refuses("a: expected Float32 | Int64, got Float64"):
        f(a=F64)
    with refuses("b: expected Float, got Int64"):
        f(b=I64)
    with refuses("c: expected Float, got Int64"):
        f(c=I64)


def test_a_quoted_dtype_parameter_binds_its_variable(load_source):
    convert = load_source("""
        @checked
        def convert(x: Tensor, dtype: "torch.dtype[D]") -> Tensor[D]:
            return x.float()
    """).convert
    assert convert(I64, torch.float32).dtype == torch.float32
    with refuses("result: expected Float64 (what D already stands for), got Float32"):
        convert(I64, torch.float64)


def test_every_kind_of_parameter(load_source):
    f = load_source("""
        @checked
        def f(a: Tensor[D], /, b: Tensor[D] = torch.ones(1), *rest: Tensor[Int64],
              mask: Tensor[Int64] = None, name: str = "", **extra: Tensor[Float64]) -> int:
            return len(rest) + len(extra)
    """).f
    assert f(F32, F32, I64, I64, mask=None, name="x", a=F64) == 3
    with refuses("b: expected Float64 (what D already stands for), got Float32"):
        f(F64)
    with refuses("rest[1]: expected Int64, got Float32"):
        f(F32, F32, I64, F32)
    with refuses("mask: expected Int64, got Float32"):
        f(F32, mask=F32)
    with refuses("other: expected Float64, got Float32"):
        f(F32, other=F32)


def test_what_checkers_accept_beside_tensors_passes(load_source):
    f = load_source("""
        from collections.abc import Callable, Iterator
        from typing import Protocol

        class Sized(Protocol):
            size: int

        @checked
        def f(scale: Tensor[Float] | float, pair: tuple[Tensor, Callable[[], int], Sized],
              rows: Iterator[Tensor[Float]]) -> list[Tensor[Float]]:
            return list(rows)
    """).f
    assert len(f(1, (F32, int, 0), iter([F32, F64]))) == 2
    with refuses("scale: expected Float, got Int64"):
        f(I64, (F32, int, 0), iter([]))


def test_methods(load_source):
    module = load_source("""
        class Model(torch.nn.Module):
            @checked
            def forward(self, x: Tensor[Float32]) -> "Later":
                return Later(x.double())

            @checked
            @classmethod
            def of(cls, weight: torch.nn.Parameter[Float32]) -> "Model":
                return cls()

            @staticmethod
            @checked
            def half_of(x: Tensor[Float]) -> Tensor[Float]:
                return x / 2

            @checked
            @torch.no_grad()
            def predict(self, x: Tensor[Float32]) -> bool:
                return torch.is_grad_enabled()

        class Later(NamedTuple):
            logits: Tensor[Float32]
    """)
    model = module.Model.of(torch.nn.Parameter(F32))
    assert model.predict(F32) is False
    with refuses("Model.forward(): result.logits: expected Float32, got Float64"):
        model(F32)
    with refuses("Model.of(): weight: expected Parameter[Float32], got Tensor[Float32, Rank1]"):
        model.of(F32)
    for method in (model.half_of, model.predict, pickle.loads(pickle.dumps(model))):
        with refuses("x: expected Float"):
            method(I64)


def test_names_local_to_the_definition(load_source):
    model = load_source("""
        def make():
            Ids = Tensor[Int64]

            class Model:
                Mask = Tensor[Float64]

                @checked
                def run(self, ids: Ids, mask: Mask) -> None: ...
            return Model()
    """).make()
    with refuses("ids: expected Int64"):
        model.run(F32, F64)
    with refuses("mask: expected Float64"):
        model.run(I64, F32)


def test_names_that_only_checkers_see(load_source):
    module = load_source("""
        @checked
        def harmless(a: "Config", b: "tuple[lib.Thing[int] | None, Tensor[Int64]]", c: "any text"):
            return a

        @checked
        def hollow(x: "Tensor[Float16]"): ...
    """)
    assert module.harmless(1, (2, I64), 3) == 1
    with refuses("b[1]: expected Int64, got Float32"):
        module.harmless(1, (2, F32), 3)
    with pytest.raises(NameError, match="Float16, which is not defined at run time"):
        module.hollow(F32)


def test_coroutines(load_source):
    fetch = load_source("""
        @checked
        async def fetch(x: Tensor) -> Tensor[Float32]:
            return x
    """).fetch
    assert inspect.iscoroutinefunction(fetch)
    assert asyncio.run(fetch(F32)) is F32
    with refuses("result: expected Float32, got Int64"):
        asyncio.run(fetch(I64))


def plain(x: Tensor[Float32], *, scale: float = 2.0) -> Tensor[Float32]:
    """Scales."""
    return x * scale


def test_keeps_the_signature():
    wrapped = checked(plain)
    assert inspect.signature(wrapped) == inspect.signature(plain)
    assert (wrapped.__name__, wrapped.__doc__, wrapped.__module__) == ("plain", "Scales.", __name__)


@pytest.mark.parametrize(("value", "is_removed"), [("1", True), ("0", False), ("", False)])
def test_one_variable_removes_it(monkeypatch, value, is_removed):
    monkeypatch.setenv("TYPEDTORCH_DISABLE_CHECKS", value)
    assert (checked(plain) is plain) == is_removed


def test_a_mistyped_switch_is_an_error(monkeypatch):
    monkeypatch.setenv("TYPEDTORCH_DISABLE_CHECKS", "off")
    with pytest.raises(ValueError, match="must be 0 or 1, got 'off'"):
        checked(plain)


@pytest.mark.parametrize("target", [torch.nn.ReLU, torch.nn.ReLU(), len, functools.partial(plain)])
def test_takes_only_functions(target):
    with refuses("@checked takes a Python function or method"):
        checked(target)
