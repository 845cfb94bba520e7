"""What each checker says about code that the oracle's single calls do not cover.

A line that ends in `# is TYPE` must have that type, and one that ends in `# error` must be
reported. Nothing else may be. A comment is for the editors, or for the checkers in its brackets.
"""

import re
from functools import cache
from pathlib import Path

import pytest
from editor_checkers import CHECKERS, EDITORS, PLAIN, check
from editor_types import short_form

HEADER = """\
from collections.abc import Callable
from typing import Any, Literal, TypeVar, overload

import numpy as np
import numpy.typing as npt
import torch
from torch import nn
from typedtorch import DType, Float, Float32, Float64, Int, Int64, Rank0, Rank1, Rank2, Tensor
from typing_extensions import reveal_type

T = TypeVar("T")
F = TypeVar("F", bound=Float)
"""

PROGRAMS = {
    "mistakes": """
def sample(p: Tensor[Float]) -> Tensor[Float]:
    return torch.multinomial(p, 2)  # error [all]
def weights(counts: Tensor[Int64]) -> None:
    torch.multinomial(counts, 2)  # error [all]
    counts.multinomial(2)  # error [all]
    counts.typo  # error [all]
    torch.sin("text")  # error [all]
def any_dtype(x: Tensor[DType], p: Tensor[Float32]) -> None:
    print(torch.multinomial(x, 2), x.multinomial(2), p.multinomial(2), p.sin().multinomial(2))
def default_dtype() -> Tensor[Int64]:
    return torch.zeros(3)  # error
def floats_are_no_integers(a: Tensor[Float32], b: Tensor[Float64]) -> Tensor[Int]:
    return a + b  # error
""",
    "families and type variables": """
def families(x: Tensor[Float], n: Tensor[Int], either: Tensor[Int64 | Float32]) -> None:
    reveal_type(x.sin() + x)  # is Tensor[Float]
    reveal_type(n.sum())  # is Tensor[Int64]
    reveal_type(n / 2)  # is Tensor[Float32]
    reveal_type(either.sin())  # is Tensor
    reveal_type(x + either)  # is Tensor
def width_depends_on_rank(a: Tensor[Float32], b: Tensor[Float64]) -> Tensor[Float64]:
    reveal_type(a * (a + b))  # is Tensor[SomeFloat]
    return a + b
def keeps_dtype(x: Tensor[F]) -> Tensor[F]:
    return torch.relu(x.view(-1))
def computes(x: Tensor[F], y: Tensor[F]) -> Tensor[F]:
    return x.sin() * 2 + y  # error [pyrefly]
""",
    "unknown arguments": """
def unknown(u: Tensor, n: Tensor[Int64], value: Any, options: dict[str, Any]) -> None:
    reveal_type(torch.zeros(3, **options))  # is Tensor
    reveal_type(torch.zeros(value))  # is Tensor[Float32]
    reveal_type(torch.cumsum(n / 2, value))  # is Tensor[Float32]
    reveal_type(torch.sum(n, dim=value))  # is Tensor[Int64]
    reveal_type(torch.amax(n, value))  # is Tensor[Int64]
    reveal_type(torch.topk(n, value).values)  # is Tensor[Int64]
    reveal_type(torch.softmax(n / 2, value))  # is Tensor[Float32]
    reveal_type(torch.arange(0, value))  # is Tensor
    reveal_type(torch.arange(0, 3, value))  # is Tensor
    reveal_type(torch.full((2,), value))  # is Tensor
    reveal_type(n.float().mul(value))  # is Tensor
    reveal_type(n * u.item())  # is Tensor [basedpyright]
    reveal_type(u == u)  # is Tensor [mypy]
    reveal_type(torch.full((2,), u.item()))  # is Tensor
    reveal_type(n.clamp(max=value))  # is Tensor
    reveal_type(torch.cat([n, u]))  # is Tensor
    reveal_type(torch.cat([n, n]))  # is Tensor
    reveal_type(torch.div(n, n, rounding_mode="floor"))  # is Tensor
    reveal_type(torch.sin(n, out=u))  # is Tensor
    reveal_type(torch.sin(n, out=value))  # is Tensor
    reveal_type(u.argmax())  # is Tensor[Int64]
def optional_dtype(half: bool, x: Tensor[Float32], dtype=None, low=None) -> None:
    reveal_type(x.clamp(low, 1))  # is Tensor
    reveal_type(x.to("cpu", dtype))  # is Tensor
    reveal_type(torch.zeros(3, dtype=torch.float16 if half else None))  # is Tensor
    reveal_type(torch.zeros(3, dtype=dtype))  # is Tensor
def with_default(dtype=torch.float32) -> None: ...
with_default(torch.float16)
def narrowed(value: object) -> None:
    if isinstance(value, torch.Tensor):
        print(torch.multinomial(value, 1))
        reveal_type(torch.multinomial(value.sin() + value, 1))  # is Tensor[Int64] [all]
def constructed() -> list[Tensor[Float]]:
    return [torch.Tensor(3), nn.Parameter(torch.rand(3))]
""",
    "numbers": """
def numbers(n: Tensor[Int64], x: Tensor[Float32], value: Any) -> None:
    reveal_type(torch.arange(1, 3))  # is Tensor[Int64]
    reveal_type(torch.arange(1, 3, dtype=torch.half))  # is Tensor[Float16]
    reveal_type(torch.full((2,), True))  # is Tensor[Bool]
    reveal_type(torch.full((2,), 0.5))  # is Tensor[Float32]
    reveal_type(torch.tensor([1], dtype=torch.half))  # is Tensor[Float16]
    reveal_type(torch.tensor([[1, value]]))  # is Tensor
    reveal_type(x.clamp(0, 1).pow(2))  # is Tensor[Float32]
    reveal_type(n.clamp(0, 0.5))  # is Tensor
    reveal_type(x.to("cpu", torch.half))  # is Tensor[Float16]
    reveal_type(x.to("cpu").type(torch.half))  # is Tensor[Float16]
    reveal_type(x.nonzero())  # is Tensor[Int64]
    reveal_type(torch.bucketize(x, x))  # is Tensor[Int64]
    reveal_type(torch.bucketize(x, x, out_int32=value))  # is Tensor
    reveal_type(torch.bmm(x, x))  # is Tensor[Float32]
    reveal_type(n.item())  # is int
    print(range(n.item()), torch.zeros(*x.shape), torch.zeros(size=(2,), out=x), x.sum(axis=0))
""",
    "rebinding and ranks": """
def rebinding() -> Tensor[Float]:
    x = torch.zeros(3, dtype=torch.int64)
    x = x.to(torch.float32)
    x = torch.softmax(x, 0)
    reveal_type(x)  # is Tensor[Float32]
    dtype = torch.float32
    dtype = torch.int64
    values, order = x.sort()
    reveal_type(order)  # is Tensor[Int64]
    order = order / 2
    for row in torch.ones(2, 2, dtype=dtype):
        reveal_type(row)  # is Tensor[Int64]
        row = row.float()
    return order * values
def mypy_keeps_no_old_dtype(p: Tensor[Float], unknown: Tensor) -> Tensor[Float]:
    picks = torch.multinomial(p, 1)
    picks = unknown
    reveal_type(torch.neg(picks))  # is Tensor [mypy]
    x = torch.arange(3)
    x = unknown
    return x
def written_rank(x: Tensor[Float, Rank2]) -> Tensor[Float, Rank0]:
    y = x.sin()
    reveal_type(y)  # is Tensor[Float, tuple[int, int]]
    y = y.sum()
    return y
def written_size(x: Tensor[Float, tuple[int, Literal[8]]]) -> Tensor[Float, tuple[Literal[8], int]]:
    reveal_type(torch.relu(x * 2))  # is Tensor[Float, tuple[int, Literal[8]]]
    return x.transpose(0, 1)
def wrong_rank(x: Tensor[Float, Rank2]) -> Tensor[Float, Rank1]:
    return x.sin()  # error
""",
    "modules": """
class Picker(nn.Module):
    def forward(self, p: Tensor[Float], count: int = 1) -> Tensor[Int64]:
        return torch.distributions.Categorical(p).sample((count,))
class Unannotated(nn.Module):
    def forward(self, x):
        return self(x - 1) if x else x
class Identity(nn.Module):
    def forward(self, x: T) -> T:
        return x
class Overloaded(nn.Module):
    @overload
    def forward(self, x: int) -> int: ...
    @overload
    def forward(self, x: str) -> str: ...
    def forward(self, x: Any) -> Any:
        return x
class OwnCall(Picker):
    def __call__(self, text: str, count: int) -> bytes:
        return bytes(super().__call__(torch.rand(len(text)), count))
class Aliased(nn.Module):
    def forward(self, x: int) -> int:
        return x
    __call__ = forward
def call_modules(bare: nn.Module, p: Tensor[Float]) -> list[Callable[[Tensor], Any]]:
    reveal_type(Picker()(p, count=2))  # is Tensor[Int64]
    reveal_type(Identity()(p))  # is Tensor[Float]
    reveal_type(bare(1, key=2))  # is Any
    print(Unannotated()(1), Overloaded()(1), Overloaded()("a"), OwnCall()("a", 1), Aliased()(1))
    return [bare, Picker(), Unannotated(), Identity(), nn.ReLU(), torch.sin, torch.Tensor.sum]
""",
    "subclasses": """
class Wrapped(torch.Tensor):
    dtype: torch.dtype
    data: torch.Tensor
    def __add__(self, other: torch.Tensor | complex) -> torch.Tensor:
        return super().__add__(other)
    def __getitem__(self, indices: Any) -> "Wrapped":
        return self
    def sin(self) -> "Wrapped":
        return self
    def to(self, *args: Any, **kwargs: Any) -> "Wrapped":
        return self
    def softmax(self, dim: int, dtype: torch.dtype | None = None) -> torch.Tensor:
        return self
    def div(self, other: Any, *, rounding_mode: str | None = None) -> torch.Tensor:
        return self
    def numpy(self, *, force: bool = False) -> np.ndarray:
        return super().numpy()
    def relu(self) -> torch.Tensor:
        return self
    def float(self) -> torch.Tensor:
        return self
    def item(self) -> int:
        return 1
""",
    # Time that grows exponentially with the depth would never end here.
    "large expressions": f"""
def large(x: Tensor[Float32], n: Tensor[Int64], u: Tensor) -> None:
    reveal_type({"torch.sum(torch.sin(" * 8}u{"))" * 8})  # is Tensor
    reveal_type({"torch.relu(torch.sin(" * 8}n{"))" * 8})  # is Tensor[Float32]
    reveal_type(x{" + n * 2" * 100})  # is Tensor[Float32]
    reveal_type({"torch.add(torch.sin(" * 15}x{"), 2)" * 15})  # is Tensor[Float32]
    {"torch.add(torch.sin(" * 15}x{"), n)" * 15}
    {"torch.cat([" * 30}x{", x])" * 30}
""",
}
SOURCE = HEADER + "".join(PROGRAMS.values())
COMMENT = re.compile(r"# (?:error|is (?P<type>.*?))(?: \[(?P<checkers>[a-z ]+)\])?$")
AUDIENCES = {None: EDITORS, "all": CHECKERS}


@cache
def report(checker):
    return check(checker, SOURCE)


@pytest.mark.parametrize("checker", CHECKERS)
@pytest.mark.parametrize("name", PROGRAMS)
def test_types_and_errors(name, checker):
    first = SOURCE[: SOURCE.index(PROGRAMS[name])].count("\n") + 1
    revealed, errors = report(checker)
    for number, line in enumerate(PROGRAMS[name].splitlines(), start=first):
        comment = COMMENT.search(line)
        applies = comment and checker in AUDIENCES.get(comment["checkers"], [comment["checkers"]])
        expects_error = bool(applies and not comment["type"])
        assert (number in errors) == expects_error, (line, errors.get(number))
        if applies and comment["type"]:
            assert short_form(revealed[number]) == comment["type"], line


def test_the_plugin_sees_none_of_it():
    source = HEADER + (
        "reveal_type(torch.arange(3).sin())\n"
        "reveal_type(torch.float32)\n"
        "torch.multinomial(torch.arange(3), 1).typo\n"
    )
    revealed, errors = check(PLAIN, source)
    assert [re.sub(r"[\w.]+\.", "", each) for each in revealed.values()] == [
        "Tensor[Any, Any]",
        "dtype[Float32]",
    ]
    assert ["attr-defined" in error for (error,) in errors.values()] == [True]


# Each is a limit that docs/editors.md states.
NOISY = {
    "basedpyright": {"containers_of_mixed_tensors"},
    "pyrefly": {"containers_of_mixed_tensors", "dtype_chosen_at_run_time", "Cache"},
    "ty": set(),
    "mypy": set(),
}


@pytest.mark.parametrize("checker", CHECKERS)
def test_correct_programs_meet_only_the_known_limits(checker):
    source = (Path(__file__).parents[1] / "plugin/programs/correct.py").read_text(encoding="utf-8")
    lines = source.splitlines()
    reported = {
        re.findall(r"^(?:def|class) (\w+)", "\n".join(lines[:number]), re.MULTILINE)[-1]
        for number in check(checker, source).errors
    }
    assert reported == NOISY[checker]
