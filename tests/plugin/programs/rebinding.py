"""A variable may change its dtype and rank, and its type follows the flow."""

from collections import defaultdict, deque
from functools import reduce
from typing import Final, TypeVar

import numpy as np
import torch
from typing_extensions import assert_type, reveal_type

from typedtorch import Bool, Float, Float32, Float64, Int64, Rank1, Tensor

F = TypeVar("F", Float32, Float64)
IDS = torch.arange(3)
WIDE: Final = torch.float64


def stays_exact() -> None:
    x = torch.arange(6)
    assert_type(x, Tensor[Int64, Rank1])
    x = x.float().view(2, 3)
    reveal_type(x)  # exact
    x = x > 1
    reveal_type(x)  # exact
    x.mean()  # error: torch-dtype


def rebinding_to_something_else_is_still_an_error() -> None:
    x = torch.arange(6)
    x = "six"  # error: assignment
    print(x)


def an_annotation_is_kept() -> None:
    x: Tensor[Float] = torch.rand(2)
    x = x.long()  # error: assignment


def parameter_is_rebound(x: Tensor[Int64, Rank1] = IDS) -> None:
    alias = x
    alias = alias.double()
    reveal_type(alias)  # exact
    reveal_type(x)  # exact
    x = x.float().sum()
    reveal_type(x)  # exact


def unpacking_and_loop_targets() -> None:
    values, order = torch.rand(4).sort()
    reveal_type(order)  # exact
    order = order.float()
    reveal_type(order + values)  # exact
    for row in torch.ones(2, 4, dtype=torch.int64):
        reveal_type(row)  # exact
        row = row / 2
        reveal_type(row)  # exact


def one_branch_that_runs_is_enough(flag: bool = True) -> None:
    x = torch.arange(3)
    if flag:
        x = x.float()
    reveal_type(x.mean())
    reveal_type(x * 2)


def every_branch_fails(flag: bool = True) -> None:
    x = torch.arange(3)
    if flag:
        x = x.int()
    x.mean()  # error: torch-dtype


def first_round_of_a_loop_skips_the_call() -> None:
    previous = torch.arange(3)
    for step in range(3):
        if step:
            reveal_type(previous.mean())
        previous = torch.rand(3)


def rank_grows_in_a_loop() -> None:
    x = torch.rand(2)
    for _ in range(5):
        x = x.unsqueeze(0)
    reveal_type(x)  # dtype
    _, _, _, _, _, _ = x.shape


def uncertain_width_is_not_absorbed(flag: bool = True) -> None:
    wide = torch.rand(2, 1).squeeze() + torch.rand(2, 1).double().squeeze()
    x = wide if flag else torch.rand(2)
    reveal_type(x)
    reveal_type(x + 1)
    reveal_type([wide, torch.rand(2)][0])


def augmented_assignment_keeps_the_dtype(flag: bool = True) -> None:
    x = torch.rand(2).half()
    x += torch.rand(2)
    reveal_type(x)  # exact
    if flag:
        x = x.bfloat16()
    x += torch.rand(2)
    reveal_type(x)


def augmented_assignment_cannot_promote() -> None:
    x = torch.arange(2)
    x += 0.5  # error: torch-dtype


def walrus_is_rebound() -> None:
    if len(x := torch.arange(3)):
        x = x.float()
        reveal_type(x.mean())  # exact


def lambda_sees_the_later_value() -> None:
    x = torch.arange(3)
    average = lambda: x.mean()  # noqa: E731
    x = x.float()
    average()
    y = torch.arange(3)
    averages = (y.mean() for _ in range(2))
    y = y.float()
    list(averages)


def nonlocal_changes_the_value() -> None:
    x = torch.arange(3)

    def convert() -> None:
        nonlocal x
        x = x.float()

    convert()
    reveal_type(x.mean())


def try_block_may_stop_halfway() -> None:
    x = torch.arange(3)
    try:
        x = x.float()
        int("stop")
        x = x.long()
    except ValueError:
        reveal_type(x.mean())


def restricted_type_variable(x: Tensor[F] | None = None) -> None:
    y = torch.arange(3)
    y = y.float()
    reveal_type(y)  # exact


def constants_of_the_module() -> None:
    reveal_type(torch.zeros(2, dtype=WIDE))  # exact
    IDS.mean()  # error: torch-dtype


def dtype_variable() -> None:
    dtype = torch.float32
    reveal_type(torch.zeros(2, dtype=dtype))  # exact
    dtype = torch.int64
    reveal_type(torch.zeros(2, dtype=dtype))  # exact


def _needs_floats(x: Tensor[Float32]) -> None: ...


def _add_floats(parts: list[Tensor]) -> None:
    parts.insert(0, torch.rand(2))


def containers_that_change() -> None:
    handed_on = [torch.arange(2)]
    _add_floats(handed_on)
    reveal_type(handed_on[0].mean())
    reveal_type(torch.cat(handed_on))
    nested = {"a": [torch.arange(2)]}
    nested["a"].insert(0, torch.rand(2))
    reveal_type(nested["a"][0])
    totals = defaultdict(lambda: torch.tensor(0), b=torch.tensor(1))
    totals["a"] = totals["a"] + 0.5
    queue = deque([torch.arange(2)])
    queue.appendleft(torch.rand(2))
    reveal_type(queue[0])
    filled = {}
    filled["ids"] = torch.arange(2)
    filled["x"] = torch.rand(2)
    reveal_type(filled["x"])


def containers_that_do_not_change() -> None:
    masks = [torch.rand(2) > 0.5, torch.rand(2) < 0.5]
    assert_type(masks[0], Tensor[Bool, Rank1])
    reveal_type(torch.stack(masks))  # exact
    mixed = {"ids": torch.arange(2), "x": torch.rand(2), "wide": torch.rand(2).double()}
    _needs_floats(mixed["x"])
    widths = {"x": torch.rand(2), "wide": torch.rand(2).double()}
    _needs_floats(widths["x"])


def accumulating_builtins() -> None:
    masks = [torch.rand(2) > 0.5, torch.rand(2) < 0.5]
    reveal_type(sum(masks, torch.tensor(0)))
    reveal_type(reduce(lambda a, b: a * b.float(), masks))


def _grow(x: Tensor) -> None:
    x.unsqueeze_(0)


def changed_in_place() -> None:
    x, untouched = torch.rand(3), torch.rand(3)
    reveal_type(x)  # exact
    alias = x.contiguous()
    alias.unsqueeze_(0)
    reveal_type(x)  # dtype
    reveal_type(untouched)  # exact
    y = torch.rand(3)
    _grow(y)
    y.mm(y.T)
    out = torch.empty(0)
    torch.mm(x, x.T, out=out)
    reveal_type(out)  # dtype


class Holder:
    def __init__(self) -> None:
        self.state = torch.arange(3)
        self.last = None
        self.last = torch.arange(3)
        self.convert()
        self.state.mean()
        self.state = torch.arange(3)
        self.convert()
        self.state.mean()

    def convert(self) -> None:
        self.state = self.last = self.state.float()


def attributes_change_behind_calls() -> None:
    reveal_type(Holder().state)


def values_of_a_tuple_are_read_before_any_is_assigned() -> None:
    x, y = torch.rand(2, 2), torch.arange(2)
    x, y = y, x
    reveal_type(x)  # exact
    reveal_type(y)  # exact
    y, doubled = y.long(), y * 2
    reveal_type(doubled)  # exact


def a_refused_assignment_leaves_no_stale_type() -> None:
    state = (torch.zeros(2), torch.zeros(2))
    state = tuple(part[None] for part in state)  # error: assignment
    reveal_type(state[0])


def changed_within_a_statement() -> None:
    x = torch.rand(3)
    print(x.unsqueeze_(0), x[0, 0])
    rows = [torch.rand(3)]
    for row in rows:
        row.unsqueeze_(0)
    reveal_type(torch.cat(rows, 1))
    y = torch.rand(3)
    _ = [(y := y[None]) for _ in range(2)]
    reveal_type(y)


def a_change_takes_many_rounds_to_arrive() -> None:
    a = b = c = d = e = f = torch.rand(2)
    for _ in range(7):
        f, e, d, c, b, a = e, d, c, b, a, a.long()
    reveal_type(f)


def named_results() -> None:
    best = torch.rand(2, 3).max(-1)
    reveal_type(best.values)  # exact
    reveal_type(best.indices)  # exact
    reveal_type(torch.linalg.slogdet(torch.eye(2, dtype=torch.complex64)).logabsdet)  # exact


def a_list_that_became_unknown_stays_so(counts: Tensor = IDS) -> None:
    rows = []
    for count in counts.tolist():
        rows.append(count)
    rows = _untyped(rows)
    rows[rows > 1] = 0
    rows.mean(dtype=torch.float32)


def _untyped(rows):
    return torch.tensor(rows)


def an_optional_list_stays_narrowed(wanted: bool = True) -> None:
    found = [IDS] if wanted else None
    if found is not None:
        found = []
        found.append(torch.rand(2))
        found.append(IDS)
    print(found)


def a_list_that_becomes_a_tensor_is_reported_once() -> None:
    rows = []
    for row in torch.eye(2):
        rows.append(row)
    rows = torch.stack(rows)  # error: assignment
    torch.linalg.solve(rows, rows)
    rows = rows[:, 0]


def a_tensor_does_not_settle_a_type_variable() -> None:
    step = torch.tensor(2)
    step = max(len(step.shape), 1)  # error: assignment


def an_item_is_inferred_as_its_container_expects() -> None:
    columns = {}
    columns["ids"] = np.asarray([1], dtype=np.int64)
    columns["area"] = np.asarray([1], dtype=np.float32)
