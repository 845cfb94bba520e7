"""`use_generator` in asyncio tasks, and as a decorator of code that is suspended and resumed."""

import asyncio
import inspect

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from typedtorch import seeded, use_generator


def draw():
    return torch.rand(1).item()


def stream(seed, count):
    return torch.rand(count, generator=seeded(seed)).tolist()


async def draw_slowly(count):
    drawn = []
    for _ in range(count):
        await asyncio.sleep(0)
        drawn.append(draw())
    return drawn


async def in_block(seed, count):
    with use_generator(seeded(seed)):
        return await draw_slowly(count)


def together(*coroutines):
    async def gather():
        return await asyncio.gather(*coroutines)

    return asyncio.run(gather())


@pytest.fixture(autouse=True)
def nothing_stays_open():
    torch.manual_seed(99)
    yield
    assert torch._C._len_torch_dispatch_stack() == 0


def test_each_task_keeps_its_stream():
    drawn = together(in_block(0, 2), draw_slowly(4), in_block(1, 5), in_block(2, 3))
    assert drawn == [stream(0, 2), stream(99, 4), stream(1, 5), stream(2, 3)]


def test_more_waiting_tasks_than_the_stack_has_room_for():
    seeds = range(1500)
    assert together(*(in_block(seed, 1) for seed in seeds)) == [stream(seed, 1) for seed in seeds]


def test_a_task_uses_the_block_that_started_it_until_that_ends():
    async def parent():
        with use_generator(seeded(0)):
            inside = await asyncio.create_task(draw_slowly(2))
            late = asyncio.create_task(draw_slowly(2))
        return inside, await late

    with use_generator(seeded(1)):
        assert together(parent(), in_block(2, 20)) == [(stream(0, 2), stream(1, 2)), stream(2, 20)]


def test_ending_a_block_leaves_another_tasks_mode():
    async def count_flops():
        with FlopCounterMode(display=False) as counter:
            drawn = await in_block(1, 3)
            torch.ones(2, 2) @ torch.ones(2, 2)
        return drawn, counter.get_total_flops()

    assert together(in_block(0, 1), count_flops()) == [stream(0, 1), (stream(1, 3), 16)]


def test_decorated_coroutines():
    first, second = (use_generator(seeded(seed))(draw_slowly) for seed in (0, 1))
    assert inspect.iscoroutinefunction(first) and first.__name__ == "draw_slowly"
    assert together(first(3), second(2)) == [stream(0, 3), stream(1, 2)]


def test_a_decorated_generator_is_covered_and_its_caller_is_not():
    @use_generator(seeded(0))
    def body():
        sent = yield draw()
        try:
            yield draw()
        except KeyError:
            yield draw()
        return sent, draw()

    steps = body()
    inside, outside = [], []
    for step in (lambda: next(steps), lambda: steps.send("sent"), lambda: steps.throw(KeyError)):
        inside.append(step())
        outside.append(draw())
    with pytest.raises(StopIteration) as stop:
        next(steps)
    assert (*inside, stop.value.value) == (*stream(0, 3), ("sent", stream(0, 4)[-1]))
    assert outside == stream(99, 3)


def test_closing_a_decorated_generator():
    drawn = []

    @use_generator(seeded(0))
    def body():
        try:
            yield
        finally:
            drawn.append(draw())

    steps = body()
    next(steps)
    steps.close()
    assert drawn == stream(0, 1)


def test_a_decorated_asynchronous_generator():
    inside = []

    @use_generator(seeded(0))
    async def body():
        try:
            while True:
                yield await draw_slowly(1)
        finally:
            inside.extend(await draw_slowly(1))

    async def consume():
        steps, outside = body(), []
        for _ in range(2):
            inside.extend(await anext(steps))
            outside.append(draw())
        await steps.aclose()
        return outside

    assert together(consume(), in_block(1, 9)) == [stream(99, 2), stream(1, 9)]
    assert inside == stream(0, 3)


def test_a_decorated_function_may_call_itself():
    @use_generator(seeded(0))
    def recurse(depth):
        return [draw(), *recurse(depth - 1)] if depth else []

    assert recurse(3) == stream(0, 3)
    assert use_generator(None)(draw)() == stream(99, 1)[0]
