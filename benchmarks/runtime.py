"""What typedtorch costs at run time: checks, ops, a training step, importing and `expect`.

python benchmarks/runtime.py
"""

import compileall
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import jaxtyping
import torch
from beartype import beartype
from sampling import microseconds

import typedtorch
from typedtorch import Float, Float32, Int64, Rank2, Tensor, checked, expect

D = TypeVar("D", bound=Float)
Matrix = jaxtyping.Float[torch.Tensor, "_ _"]
SameMatrix = jaxtyping.Float[torch.Tensor, "rows columns"]
time_in_turns = partial(microseconds, torch.device("cpu"))

IMPORT_RUNS = 7
IMPORT_PROGRAM = """
import time
start = time.process_time()
import torch
loaded = time.process_time()
from typedtorch import Float32, Tensor
import typedtorch.nn.functional
Tensor[Float32]
imported = time.process_time()
from typedtorch import checked, expect, from_blob, has_dtype
print(loaded - start, imported - loaded, time.process_time() - loaded)
"""


def unchecked(a: Tensor, b: Tensor) -> Tensor:
    return a


def by_hand(a: Tensor, b: Tensor) -> Tensor:
    result = unchecked(a, b)
    for x in (a, b, result):
        if not (isinstance(x, Tensor) and x.dtype.is_floating_point and x.ndim == 2):
            raise TypeError
    return result


@checked
def with_checked(a: Tensor[Float, Rank2], b: Tensor[Float, Rank2]) -> Tensor[Float, Rank2]:
    return a


@checked
def with_variable(a: Tensor[D, Rank2], b: Tensor[D, Rank2]) -> Tensor[D, Rank2]:
    return a


@beartype
def with_beartype(a: Tensor[Float, Rank2], b: Tensor[Float, Rank2]) -> Tensor[Float, Rank2]:
    return a


@jaxtyping.jaxtyped(typechecker=beartype)
def with_jaxtyping(a: Matrix, b: Matrix) -> Matrix:
    return a


@jaxtyping.jaxtyped(typechecker=beartype)
def with_named_axes(a: SameMatrix, b: SameMatrix) -> SameMatrix:
    return a


def report_checks() -> None:
    functions: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
        "@checked": with_checked,
        "@checked, with a TypeVar": with_variable,
        "beartype on our annotations": with_beartype,
        "jaxtyping with beartype": with_jaxtyping,
        "jaxtyping with beartype, named axes": with_named_axes,
        "written by hand": by_hand,
        "unchecked": unchecked,
    }
    print(f"{'Dtype and rank of two tensors and a result':<44} {'4 x 4':>10} {'2000 x 2000':>12}")
    small, large = (
        time_in_turns(*(partial(function, x, x) for function in functions.values()))
        for x in (torch.ones(4, 4), torch.ones(2000, 2000))
    )
    for name, on_small, on_large in zip(functions, small, large, strict=True):
        print(f"{name:<44} {on_small:>7.2f} us {on_large:>9.2f} us")
    times = dict(zip(functions, small, strict=True))
    ratio = times["jaxtyping with beartype"] / times["@checked"]
    print(f"@checked is {ratio:.1f}x cheaper than jaxtyping with beartype")


def workloads(library: Any) -> dict[str, Callable[[], object]]:
    """The same code for either package, with every name looked up on each call."""
    small, large = library.ones(4, 4), library.ones(256, 256)
    F = library.nn.functional

    def training_step(width: int) -> Callable[[], object]:
        nn = library.nn
        model = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 10))
        optimizer = library.optim.SGD(model.parameters(), lr=1e-3)

        def step() -> None:
            x, labels = library.randn(32, width), library.randint(10, (32,))
            loss = library.nn.functional.cross_entropy(model(x), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

        return step

    return {
        "add, 4 x 4": lambda: library.add(small, small),
        "F.relu, 4 x 4": lambda: F.relu(small),
        "nn.functional.relu, 4 x 4": lambda: library.nn.functional.relu(small),
        "matmul, 256 x 256": lambda: library.matmul(large, large),
        "training step, width 16": training_step(16),
        "training step, width 512": training_step(512),
    }


def report_ops() -> None:
    print(f"\n{'':<30} {'torch':>13} {'typedtorch':>13}  ratio")
    ours = workloads(typedtorch)
    for name, theirs in workloads(torch).items():
        plain, typed = time_in_turns(theirs, ours[name])
        print(f"{name:<30} {plain:>10.2f} us {typed:>10.2f} us {typed / plain:>5.2f}x")


def report_import() -> None:
    # An installer does this for a wheel, as it did for torch.
    compileall.compile_dir(typedtorch.__path__[0], quiet=1)
    command = [sys.executable, "-c", IMPORT_PROGRAM]
    runs = [map(float, subprocess.check_output(command).split()) for _ in range(IMPORT_RUNS)]
    base, added, with_checks = (1000 * statistics.median(run) for run in zip(*runs, strict=True))
    print(f"\nimporting torch: {base:.0f} ms")
    print(f"added by typedtorch: {added:.1f} ms, or {with_checks:.1f} ms with all four checks")


def report_expect() -> None:
    expected = list[tuple[Tensor[Float32], dict[str, Tensor[Int64]] | None]]
    print(f"\n{'expect, tensors in the value':<30} {'total':>13} {'per tensor':>13}")
    for count in (10, 100, 1000, 10_000, 100_000):
        value = [(torch.ones(1), {"ids": torch.arange(1)}) for _ in range(count // 2)]
        (total,) = time_in_turns(partial(expect, value, expected))
        print(f"{count:<30,} {total:>10.1f} us {total / count:>10.2f} us")


def main() -> None:
    torch.set_num_threads(1)
    report_checks()
    report_ops()
    report_import()
    report_expect()


if __name__ == "__main__":
    main()
