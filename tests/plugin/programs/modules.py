"""Calling modules: users' own, torch's layers, containers, buffers and distributions."""

from typing import TypeVar, overload

import torch
from torch import nn
from typing_extensions import assert_type, reveal_type

from typedtorch import Float, Int64, Tensor

F = TypeVar("F", bound=Float)
IDS = torch.arange(3)


class Lookup(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Embedding(3, 2)
        self.head = nn.Sequential(nn.Linear(2, 2), nn.ReLU())
        self.register_buffer("scale", torch.ones(2))
        self.register_buffer("cache", None)

    def forward(self, ids: Tensor[Int64]) -> Tensor[Float]:
        if self.cache is not None:
            return self.cache
        return self.head(self.table(ids)) * self.scale

    def misuse(self) -> None:
        self.table(torch.rand(2))  # error: torch-dtype
        self.head(IDS)  # error: torch-dtype


class Inherits(Lookup):
    pass


class Generic(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(2, 2)

    def forward(self, x: Tensor[F]) -> Tensor[F]:
        return self.linear(x).relu()


class Overloaded(nn.Module):
    @overload
    def forward(self, x: int) -> int: ...
    @overload
    def forward(self, x: str) -> str: ...
    def forward(self, x: int | str) -> int | str:
        return x


class Unannotated(nn.Module):
    def forward(self, x):
        return x, x


def signature_of_forward() -> None:
    assert_type(Inherits()(IDS), Tensor[Float])
    assert_type(Overloaded()("a"), str)
    reveal_type(Generic().double()(torch.rand(2).double()))  # dtype
    _, _ = Unannotated()(IDS)


def _wrong_arguments(model: Lookup) -> None:
    model(torch.rand(2))  # error: arg-type
    model(IDS, IDS)  # error: call-arg
    torch.compile(model)(torch.rand(2))  # error: arg-type
    model = torch.compile(model)


def result_is_rebound_freely() -> None:
    out = Lookup()(IDS)
    out = [out]
    outputs = [Lookup()(IDS)]
    outputs.append(None)
    assert nn.Identity()(outputs) is outputs


def fresh_layer() -> None:
    layer = nn.Linear(2, 2).to("cpu")
    layer.eval()
    torch.optim.SGD(layer.parameters())
    reveal_type(layer(torch.rand(3, 2)))  # exact
    reveal_type(layer.weight)  # dtype
    layer(torch.rand(2).double())  # error: torch-dtype
    layer.double()


def converted_layers() -> None:
    x = torch.rand(2).double()
    reveal_type(nn.Linear(2, 2, dtype=torch.float64)(x))  # exact
    reveal_type(nn.Embedding(3, 2).half()(IDS))  # exact
    model = nn.Sequential(nn.Embedding(3, 2), nn.Tanh())
    model = model.to(torch.bfloat16)
    reveal_type(model(IDS))  # exact
    in_a_list, aliased, by_data = nn.Linear(2, 2), nn.Linear(2, 2), nn.Linear(2, 2, bias=False)
    for layer in [in_a_list]:
        layer.double()
    alias = aliased.eval()
    alias.double()
    by_data.weight.data = by_data.weight.data.double()
    reveal_type(by_data(aliased(in_a_list(x))))


def converted_in_a_later_round() -> None:
    layer = nn.Linear(2, 2)
    for step in range(2):
        if step:
            layer(torch.rand(2).double())
        layer.double()


def converted_to_complex() -> None:
    model = Generic()
    model.to(torch.complex64)
    model.linear(torch.rand(2, dtype=torch.complex64))


def sequential_is_changed() -> None:
    model = nn.Sequential(nn.Linear(2, 2))
    model.insert(0, nn.Embedding(3, 2))
    reveal_type(model(IDS))


class Stack(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.same = nn.ModuleList([Lookup() for _ in range(2)])
        self.named = nn.ModuleDict({"a": Lookup()})
        self.grown = nn.ModuleList([Lookup()])
        self.grown.append(Overloaded())

    def forward(self) -> None:
        for _, block in enumerate(self.same):
            assert_type(block(IDS), Tensor[Float])
        for block in self.grown:
            block.eval()
        assert_type(self.named["a"], Lookup)
        self.grown[1]("text")


class OtherStack(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.same = nn.ModuleList([Overloaded()])
        assert_type(self.same[0], Overloaded)


def containers() -> None:
    Stack()()


def distributions() -> None:
    policy = torch.distributions.Categorical(logits=torch.rand(4, 3))
    reveal_type(policy.sample())  # exact
    reveal_type(policy.sample((2,)))  # exact
    reveal_type(torch.distributions.Bernoulli(torch.rand(2)).sample())  # exact
    reveal_type(torch.distributions.Normal(torch.zeros(2).double(), 1.0).rsample())


class Meter(nn.Module):
    def __init__(self, wide: bool = False) -> None:
        super().__init__()
        self.total = 0
        self.last = None
        self.loss = nn.MSELoss()
        if wide:
            self.first = nn.Embedding(3, 2)
        else:
            self.first = nn.Linear(2, 2)  # error: assignment

    def forward(self, x: Tensor, mask: Tensor | None = None, scale: int = 1) -> Tensor:
        self.total += self.loss(x, x).item()
        self.last = self.first(torch.rand(2))
        x = nn.Flatten(0)(x if mask is None else mask)
        return x


def what_torch_leaves_open_stays_usable(maybe: Tensor | None = IDS) -> None:
    x = torch.rand(2)
    total = 0
    for _ in range(2):
        total += nn.MSELoss()(x, x)
        total = total + x.norm()
    total.sqrt()
    Meter()(x)
    batch = {"x": x}
    Meter()(**batch)
    nn.Embedding(3, 2)(maybe)
    names: tuple[str, ...] = ("a", "b", "c")
    for index in torch.randperm(3):
        print(names[index], min(index, 2))
    for index_ in torch.randperm(3):
        reveal_type(index_)  # exact


class Masked(nn.Module):
    future: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("future", torch.ones(2, 2).triu(1))
        self.register_buffer("positions", torch.arange(2))
        self.register_buffer("replaced", torch.arange(2))
        self.register_buffer("filled_later", torch.empty(0))

    def replace(self) -> None:
        self.register_buffer("replaced", torch.rand(2, 2))


def buffers() -> None:
    model = Masked().half()
    model.replace()
    reveal_type(model.replaced)  # exact
    reveal_type(model.filled_later)  # exact
    reveal_type(model.future)
    reveal_type(model.positions)  # exact
    torch.rand(2, 2).masked_fill(model.future, 0)  # error: torch-dtype


class Projection(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.matrix = nn.Parameter(torch.rand(3, 2))

    def forward(self, x: Tensor) -> Tensor:
        return x


def parameters_are_floats() -> None:
    model = Projection().double()
    model(torch.rand(3).double() @ model.matrix)
    nn.functional.one_hot(IDS) @ model.matrix  # error: torch-dtype


def converted_by_a_statement() -> None:
    layer = nn.Linear(2, 2)
    layer.double()
    reveal_type(layer(torch.autograd.Variable(torch.rand(2).double())))  # exact
    layer(torch.rand(2))  # error: torch-dtype


class AnyRankNorm(nn.BatchNorm1d):
    def _check_input_dim(self, input: Tensor) -> None:
        pass


def a_subclass_changes_the_rule() -> None:
    AnyRankNorm(2)(torch.rand(2, 2, 2, 2))


class ByFlag(nn.Module):
    def forward(self, x: Tensor, both: bool = False) -> Tensor | tuple[Tensor, Tensor]:
        return (x, x) if both else x


class Either(nn.Module):
    def __init__(self, flag: bool = True) -> None:
        super().__init__()
        self.inner = ByFlag() if flag else Projection()


def flags_decide_between_members() -> None:
    ByFlag()(IDS).sum()
    Either().inner(IDS, both=True)


class Timed(nn.Module):
    def forward(self, x: Tensor, step: int = 0) -> Tensor:
        return x


class Normed(nn.Module):
    def __init__(self, is_timed: bool = True) -> None:
        super().__init__()
        self.norm = Timed() if is_timed else nn.LayerNorm(2)
        if not is_timed:
            self.inner = Lookup()
        else:
            self.inner = Holding()  # error: assignment


class Holding(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = Timed()
        self.given_later = None


def one_of_several_modules_takes_the_call() -> None:
    model = Normed()
    model.norm(torch.rand(2), 1)
    model.inner.table(torch.rand(2), 1)


def an_attribute_is_filled_in_from_outside() -> None:
    model = Holding()
    vars(model).update(given_later=IDS)
    model.table(model.given_later)


def _none_is_still_refused(model: Holding) -> None:
    model.table(None)  # error: arg-type


class Computed(Masked):
    @property
    def positions(self) -> Tensor:
        return super().__getattr__("positions").flip(0)  # type: ignore[operator]


def a_property_overrides_a_buffer() -> None:
    reveal_type(Computed().positions)  # exact


class Miscounted(nn.Module):
    def forward(self, x: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        return IDS, IDS  # error: return-value


def a_refused_unpacking_is_reported_once(x: Tensor | None = IDS) -> None:
    x, _ = Miscounted()(x)  # error: misc
    x.sum()


def results_are_collected(keeps: bool = True) -> None:
    pieces = []
    pieces.extend(Timed()(IDS).split(1))
    kept = () if keeps else None
    if kept is not None:
        kept += (Timed()(IDS),)
    rows = []
    rows.append({"ids": IDS.tolist()})
    result = {"rows": rows}
    result["info"] = {"size": "small"}


class Resizing(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mlp = nn.Sequential(nn.Linear(2, 2))

    def forward(self, x: Tensor, size: tuple[int, int] | None = None) -> Tensor:
        return x.expand(size) if size else x


def a_shape_may_be_a_pair() -> None:
    Resizing()(torch.rand(1, 1), torch.rand(3, 2, 2).shape[1:])


def _other_tuples_are_still_refused(names: tuple[str, ...], sizes: tuple[int, int, int]) -> None:
    Resizing()(IDS, names)  # error: arg-type
    Resizing()(IDS, sizes)  # error: arg-type


def an_operand_beside_a_result_may_look_optional(skips: bool = True) -> None:
    residual = IDS if skips else None
    result = Resizing()(IDS)
    print(result + residual, residual / result)


def _other_operands_may_not(x: Tensor, residual: Tensor | None) -> None:
    print(x + residual)  # error: operator
    print(Resizing()(x) + None)  # error: operator


def the_items_of_a_container_are_set_up_and_patched() -> None:
    blocks = nn.ModuleList([Resizing()])
    nn.init.zeros_(blocks[0].mlp[0].weight)
    blocks[0].forward = lambda x, size=None: x


def _a_layer_is_not_its_weight() -> None:
    blocks = nn.ModuleList([Resizing()])
    nn.init.zeros_(blocks[0].mlp)  # error: arg-type


def _a_function_that_torch_leaves_untyped_is_patched() -> None:
    def patched(matrix: Tensor) -> Tensor:
        return matrix

    torch.linalg.cholesky = patched


def an_open_variable_is_unpacked_in_a_loop() -> None:
    for _ in range(2):
        scores = Timed()(IDS)
        scores, order = scores.topk(2)
        order.sum()
