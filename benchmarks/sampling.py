"""Time `categorical` beside `multinomial(softmax(logits))`, and the cost of `use_generator`.

python benchmarks/sampling.py [--device cuda]
"""

import argparse
import time
import timeit
from collections.abc import Callable
from functools import partial

import torch
import torch.utils.checkpoint
from torch import Tensor

from typedtorch import categorical, seeded, use_generator
from typedtorch.nn import functional as F
from typedtorch.utils.checkpoint import checkpoint

# Rows, outcomes, draws per row.
SHAPES = (
    (1, 50_000, 1),
    (8, 50_000, 1),
    (64, 50_000, 1),
    (1, 4, 1),
    (4096, 4, 1),
    (256, 1000, 1),
    (1, 4, 8),
    (1, 1000, 8),
    (1, 16_000, 8),
    (1, 4, 100_000),
    (256, 1000, 8),
    (64, 5000, 32),
    (1, 50_000, 8),
    (64, 50_000, 8),
    (8, 50_000, 1000),
    (1, 50_000, 100_000),
    (1, 2_000_000, 4),
)
ROUNDS = 9
SECONDS_PER_ROUND = 0.02


def microseconds(device: torch.device, *calls: Callable[[], object]) -> list[float]:
    """The best time of each call, taken in turns."""

    def clock() -> float:
        if device.type == "cpu":
            return time.process_time()
        torch.accelerator.synchronize()
        return time.perf_counter()

    timers = [timeit.Timer(call, timer=clock) for call in calls]
    number = max(1, int(SECONDS_PER_ROUND / min(timers[0].repeat(3, 1))))
    rounds = [[timer.timeit(number) for timer in timers] for _ in range(ROUNDS)]
    return [min(times) / number * 1e6 for times in zip(*rounds, strict=True)]


def with_multinomial(logits: Tensor, draws: int) -> Tensor:
    return torch.multinomial(torch.softmax(logits, -1), draws, replacement=True)


def report_sampling(device: torch.device) -> None:
    print(f"{'rows x outcomes':>18} {'draws':>7} {'multinomial':>14} {'categorical':>14} speed-up")
    for rows, outcomes, draws in SHAPES:
        logits = torch.randn(rows, outcomes, device=device) * 3
        theirs, ours = microseconds(
            device, partial(with_multinomial, logits, draws), partial(categorical, logits, draws)
        )
        shape = f"{rows:,} x {outcomes:,}"
        print(f"{shape:>18} {draws:>7,} {theirs:>11.1f} us {ours:>11.1f} us {theirs / ours:>7.2f}x")


def report_generators(device: torch.device) -> None:
    generator = seeded(0, device)

    def in_block(layer: torch.nn.Module, x: Tensor) -> None:
        with use_generator(generator):
            layer(x)

    def checkpointed(run: Callable[..., Tensor], layer: torch.nn.Module, x: Tensor) -> None:
        run(layer, x, use_reentrant=False).sum().backward()

    print(f"\n{'':<40} {'torch':>14} {'typedtorch':>14}")
    rows: dict[str, list[float]] = {}
    for size in (8, 100_000):
        x = torch.ones(size, device=device)
        plain = partial(torch.nn.functional.dropout, x)
        rows[f"dropout of {size:,}, no generator"] = microseconds(
            device, plain, partial(F.dropout, x)
        )
        rows[f"dropout of {size:,}, generator="] = microseconds(
            device, plain, partial(F.dropout, x, generator=generator)
        )
    for width, length in ((16, 8), (256, 128)):
        layer = torch.nn.TransformerEncoderLayer(width, 4, 4 * width, device=device)
        x = torch.randn(length, 4, width, device=device)
        rows[f"transformer layer of {width}, use_generator"] = microseconds(
            device, partial(layer, x), partial(in_block, layer, x)
        )
        rows[f"transformer layer of {width}, checkpoint"] = microseconds(
            device,
            partial(checkpointed, torch.utils.checkpoint.checkpoint, layer, x),
            partial(checkpointed, checkpoint, layer, x),
        )
    for name, (theirs, ours) in rows.items():
        print(f"{name:<40} {theirs:>11.1f} us {ours:>11.1f} us")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=torch.device, default="cpu")
    device = parser.parse_args().device
    torch.set_num_threads(1)
    report_sampling(device)
    report_generators(device)


if __name__ == "__main__":
    main()
