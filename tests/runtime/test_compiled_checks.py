"""Under torch.compile, a check gives the answer that it gives outside, also after a recompile."""

import dataclasses
from typing import Literal, TypeVar

import pytest
import torch
from torch.nn import Parameter
from typing_extensions import TypedDict

from typedtorch import (
    Bool,
    Float,
    Float32,
    Int64,
    Rank1,
    Rank2,
    Tensor,
    checked,
    expect,
    has_dtype,
)

pytestmark = pytest.mark.filterwarnings("error:Dynamo")

D = TypeVar("D", bound=Float)
F32, F64, I64 = (torch.ones(2, dtype=d) for d in (torch.float32, torch.float64, torch.int64))
VALUES = [F32, F64, I64, torch.ones(2, 2), Parameter(F32), None, 1.5]
Floats = Tensor[Float32]
Output = tuple[Tensor[Float32], dict[str, Tensor[Int64]] | None]


@pytest.fixture(autouse=True)
def forget_compiled_code():
    torch.compiler.reset()


def compile_whole(function, backend="eager"):
    return torch.compile(function, backend=backend, fullgraph=True)


def match_floats(x):
    match x:
        case Floats():
            return True
    return False


QUESTIONS = {
    "exact": lambda x: isinstance(x, Tensor[Float32]),
    "rank": lambda x: isinstance(x, Tensor[Float, Rank2]),
    "size": lambda x: isinstance(x, Tensor[Float, tuple[Literal[2]]]),
    "optional": lambda x: isinstance(x, Tensor[Float32] | None),
    "tuple": lambda x: isinstance(x, (float, (Tensor[Int64], Tensor[Float32, Rank1 | Rank2]))),
    "parameter": lambda x: isinstance(x, Parameter[Float32]),
    "match": match_floats,
    "family": lambda x: has_dtype(x, Float),
    "union": lambda x: has_dtype(x, Float32 | Int64),
    "several": lambda x: has_dtype(x, Float) and not has_dtype(x, torch.float64),
}


@pytest.mark.parametrize("ask", QUESTIONS.values(), ids=QUESTIONS)
def test_questions_get_eager_answers(ask):
    compiled = compile_whole(lambda x: torch.ones(1) * ask(x))
    answers = [ask(value) for value in VALUES]
    assert True in answers and False in answers
    assert [bool(compiled(value)) for value in VALUES] == answers


def test_a_changed_type_recompiles():
    compiled = compile_whole(lambda x, cls, marker: x * isinstance(x, cls) + has_dtype(x, marker))
    assert compiled(F32, Tensor[Float32], Float).tolist() == [2, 2]
    assert compiled(F32, Tensor[Bool], Float).tolist() == [1, 1]
    assert compiled(F32, Tensor[Bool], Bool).tolist() == [0, 0]


def test_closures_over_different_types_are_told_apart():
    def make(marker):
        cls, many = Tensor[marker], list[Tensor[marker]]

        def count(x):
            return x * isinstance(x, cls) + has_dtype(x, marker)

        return compile_whole(count), torch.compile(
            lambda x: expect([x], many)[0] + 1, backend="eager"
        )

    (count_floats, take_floats), (count_bools, take_bools) = make(Float), make(Bool)
    assert (count_floats(F32)[0], count_bools(F32)[0], take_floats(F32)[0]) == (2, 0, 2)
    with pytest.raises(TypeError, match="expected Bool, got Float32"):
        take_bools(F32)


def test_checked_closures_are_told_apart():
    def make(annotation):
        def identity(x):
            return x + 0

        identity.__annotations__["x"] = annotation
        return checked(identity)

    call = torch.compile(lambda function, x: function(x), backend="eager")
    assert call(make(Tensor[Float32]), F32).equal(F32)
    with pytest.raises(TypeError, match="expected Bool, got Float32"):
        call(make(Tensor[Bool]), F32)


def test_a_graph_break_within_a_checked_function():
    @checked
    def convert(x: Tensor[D]) -> Tensor[D]:
        torch._dynamo.graph_break()
        return x.float() + 1

    compiled = torch.compile(convert, backend="eager")
    assert compiled(F32).equal(F32 + 1)
    with pytest.raises(TypeError, match="result: expected Float64"):
        compiled(F64)


def test_an_open_type_is_refused_as_outside():
    with pytest.raises(Exception, match="parameterized generic"):
        torch.compile(lambda x: x * isinstance(x, Tensor[D]), backend="eager")(F32)


class Inputs(TypedDict):
    ids: Tensor[Int64]


@dataclasses.dataclass
class Batch:
    ids: Tensor[Int64]


@checked
def add(a: Tensor[D, Rank1], *rest: Tensor[D], **named: Tensor[D] | None) -> "Tensor[D]":
    return a + sum(rest)


@checked
def embed(batch: Batch) -> tuple[Tensor[Float32], int]:
    return batch.ids.float(), batch.ids.size(0)


@checked
@torch.compile(backend="eager")
def compiled_within(ids: Tensor[Int64]) -> Tensor:
    return ids + 1


class Model(torch.nn.Module):
    @checked
    def forward(self, x: Tensor) -> Tensor[Int64]:
        return x * 2


# Each runs on int64 and refuses float64.
CHECKS = {
    "expect": lambda x: expect(x, Tensor[Int64, Rank1]) + 1,
    "inline": lambda x: expect([{1: x}], list[dict[int, Tensor[Int64] | None]])[0][1] + 1,
    "alias": lambda x: expect((x.float(), {"ids": x}), Output)[0] + expect(x, Tensor),
    "typed-dict": lambda x: expect({"ids": x}, Inputs)["ids"] + 1,
    "type-variable": lambda x: add(x.float(), x / 2, extra=None),
    "dataclass": lambda x: embed(Batch(x))[0],
    "compiled-within": lambda x: compiled_within(x),
    "module": Model(),
}


@pytest.mark.parametrize("run", CHECKS.values(), ids=CHECKS)
def test_checks_leave_one_graph_and_still_fail(run):
    whole = compile_whole(run)
    assert whole(I64).equal(run(I64))
    with pytest.raises(Exception, match=r"expected \w+.*, got Float64"):
        whole(F64)
    with pytest.raises(TypeError, match=r"expected \w+.*, got Float64"):
        torch.compile(run, backend="eager")(F64)


def test_checks_add_nothing_to_the_graph():
    graphs = []

    def record(graph, inputs):
        graphs.append([node.op for node in graph.graph.nodes])
        return graph

    compiled = compile_whole(Model(), record)
    compiled(I64), compiled(I64)
    assert graphs == [["placeholder", "call_function", "output"]]


def test_many_checked_functions_do_not_share_a_recompile_limit(load_source):
    template = "@checked\ndef f{0}(x: Tensor[Float32]) -> Tensor[Float32]:\n    return x + {0}\n"
    module = load_source("".join(map(template.format, range(10))))
    for n in range(10):
        assert compile_whole(getattr(module, f"f{n}"))(F32).equal(F32 + n)


def test_gradients_and_dynamic_sizes():
    compiled = torch.compile(add, backend="aot_eager", fullgraph=True, dynamic=True)
    for size in (3, 5):
        x = torch.ones(size, requires_grad=True)
        compiled(x, x).sum().backward()
        assert x.grad.tolist() == [2] * size
