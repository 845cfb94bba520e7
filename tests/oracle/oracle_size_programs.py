"""Random chains of calls, in which sizes flow from one result into the next call."""

import random
import warnings
from typing import NamedTuple

import torch
from oracle_calls import Sample, to_value
from oracle_corpus import Case, map_values, pairs
from oracle_score import is_error
from oracle_size_score import SizeScore, symbolic
from oracle_symbols import stands_for

from typedtorch.rules import evaluate
from typedtorch.rules.sizes import Symbolic
from typedtorch.rules.values import Call, Items, Slice, TensorValue, Value

F = "nn.functional."
SIZES = (1, 2, 2, 3, 4, 4, 6, 8)
MAX_ELEMENTS = 20_000
# Each step gives an op and its arguments. A dict among them holds keywords.
STEPS = (
    lambda p: ("Tensor.__add__", p.x, p.other()),
    lambda p: ("Tensor.__imul__", p.x, p.other()),
    lambda p: ("Tensor.__matmul__", p.x, p.other()),
    lambda p: ("Tensor.__matmul__", p.x, p.new(p.size(-1), p.count())),
    lambda p: ("torch.bmm", p.x, p.new(p.size(0), p.size(-1), p.count())),
    lambda p: ("torch.einsum", "...ij,...kj->...ik", p.x, p.other()),
    lambda p: ("torch.einsum", "bij,bj->ib", p.x, p.new(p.size(0), p.size(-1))),
    lambda p: ("torch.where", p.mask(), p.x, p.other()),
    lambda p: ("Tensor.reshape", p.x, p.size(), -1),
    lambda p: ("Tensor.reshape", p.x, -1, p.count(), p.size()),
    lambda p: ("Tensor.reshape", p.x, p.size(0), p.size(), p.size(-1)),
    lambda p: ("Tensor.reshape_as", p.x, p.other()),
    lambda p: ("Tensor.flatten", p.x, p.dim()),
    lambda p: ("Tensor.unflatten", p.x, p.dim(), (p.count(), -1)),
    lambda p: (p.one("Tensor.unsqueeze", "Tensor.unsqueeze_", "Tensor.squeeze"), p.x, p.dim()),
    lambda p: (p.one("Tensor.squeeze", "Tensor.t", "Tensor.t_", "Tensor.mT", "Tensor.tril"), p.x),
    lambda p: (p.one("Tensor.transpose", "Tensor.transpose_"), p.x, p.dim(), p.dim()),
    lambda p: ("Tensor.permute", p.x, p.rng.sample(range(p.x.real.dim()), p.x.real.dim())),
    lambda p: ("Tensor.expand", p.x, p.count(), -1, p.size(-1)),
    lambda p: ("Tensor.repeat", p.x, 1, p.count(), 2),
    lambda p: ("Tensor.repeat_interleave", p.x, p.count(), p.dim()),
    lambda p: (p.one("torch.cat", "torch.stack"), [p.x, p.other()], p.dim()),
    lambda p: (p.one("torch.cat", "torch.stack"), [p.x, p.x, p.x], p.dim()),
    lambda p: (p.one("Tensor.split", "Tensor.chunk"), p.x, p.one(2, 3, p.size()), p.dim()),
    lambda p: ("Tensor.split", p.x, [p.count(), p.count()], p.dim()),
    lambda p: ("Tensor.unbind", p.x, p.dim()),
    lambda p: ("Tensor.__getitem__", p.x, (p.entry(),)),
    lambda p: ("Tensor.__getitem__", p.x, (p.entry(), p.entry())),
    lambda p: ("Tensor.__getitem__", p.x, (..., p.entry(), p.entry())),
    lambda p: ("Tensor.__getitem__", p.x, p.mask()),
    lambda p: ("Tensor.__setitem__", p.x, (p.entry(),), p.other()),
    lambda p: ("Tensor.masked_fill", p.x, p.mask(), 0.0),
    lambda p: (p.one("Tensor.sum", "Tensor.mean", "Tensor.max"), p.x, p.dim(), p.one(True, False)),
    lambda p: ("Tensor.topk", p.x, p.count(), p.dim()),
    lambda p: ("Tensor.item", p.x),
    lambda p: ("Tensor.new_zeros", p.x, (p.size(), p.count(), p.size())),
    lambda p: (F + "linear", p.x, p.new(p.count(), p.size(-1))),
    lambda p: (F + "layer_norm", p.x, (p.size(-1),)),
    lambda p: (F + "conv1d", p.x, p.new(4, p.size(-2), p.one(1, 3)), None, *p.window()),
    lambda p: (F + "conv2d", p.x, p.new(2, p.size(-3), 3, 3), None, *p.window()),
    lambda p: (F + "conv_transpose2d", p.x, p.new(p.size(-3), 2, 4, 4), None, *p.window()),
    lambda p: (F + "max_pool2d", p.x, p.one(2, 3), *p.window(), {"ceil_mode": p.one(True, False)}),
    lambda p: (F + "adaptive_avg_pool2d", p.x, p.count()),
    lambda p: (F + "interpolate", p.x, {"scale_factor": p.one(0.5, 2, 1.5)}),
    lambda p: (F + "pad", p.x, (p.count(), p.one(0, 1))),
    lambda p: (F + "scaled_dot_product_attention", p.x, *(p.other(),) * 2),
    lambda p: (F + "mse_loss", p.x, p.other(), {"reduction": "none"}),
    lambda p: (F + "cross_entropy", p.x, p.labels(p.size(0)), {"reduction": "none"}),
    lambda p: ("einops.rearrange", p.x, p.one("b n d -> b (d n)", "b ... d -> (b d) 1 ...")),
    lambda p: ("einops.rearrange", p.x, "b ... (h d) -> h b (...) d", {"h": p.count()}),
    lambda p: ("einops.rearrange", [p.x, p.other()], "k ... d -> ... (k d)"),
    lambda p: ("einops.repeat", p.x, "... n d -> ... (n r) 2 d", {"r": p.count()}),
    lambda p: ("einops.reduce", p.x, "b ... (w 2) -> b w ()", p.one("mean", "sum", "max")),
    lambda p: ("einops.einsum", p.x, p.other(), "... row dim, ... col dim -> ... row col"),
    lambda p: ("einops.pack", [p.x, p.other()], p.one("b * d", "b *", "* d")),
)


class Variable(NamedTuple):
    """A real tensor or integer, and what the rules made of it."""

    real: object
    inferred: Value


def as_real(argument):
    match argument:
        case Variable(real):
            return real
        case slice():
            return slice(*map(as_real, (argument.start, argument.stop, argument.step)))
    return argument


def as_inferred(argument):
    match argument:
        case Variable(_, inferred):
            return inferred
        case slice():
            return Slice(*map(as_inferred, (argument.start, argument.stop, argument.step)))
        case list() | tuple():
            return Items(tuple(map(as_inferred, argument)), isinstance(argument, tuple))
    return to_value(argument)


class Program:
    """Holds the tensors so far, and picks arguments that mostly fit `x`, the one being used."""

    def __init__(self, rng, score, veil):
        self.rng, self.score, self.veil = rng, score, veil
        self.tensors = [self.given(torch.rand(rng.choices(SIZES, k=rank))) for rank in (2, 3, 3, 4)]
        self.x = self.tensors[0]

    def given(self, real):
        return Variable(real, map_values(to_value(real), self.veil))

    def derived(self, op, *args):
        real = Sample(op, args, {}).map(as_real).run()
        return Variable(real, evaluate(op, Call(as_inferred(args).items)).result)

    def one(self, *choices):
        return self.rng.choice(choices)

    def count(self):
        return self.one(self.one(*SIZES), self.given(self.one(*SIZES)))

    def dim(self):
        return self.rng.randrange(-self.x.real.dim(), self.x.real.dim())

    def size(self, dim=None):
        """Now and then, this is the size of another axis than the one asked for."""
        is_right = dim is not None and -dim <= self.x.real.dim() and self.rng.random() < 0.8
        return self.derived("Tensor.size", self.x, dim if is_right else self.dim())

    def new(self, *sizes):
        return self.derived("torch.rand", sizes)

    def labels(self, size):
        return self.derived("torch.randint", 1, (size,))

    def other(self):
        return self.one(self.x, self.new(self.size(-2), self.size(-1)), *self.tensors[-2:])

    def mask(self):
        return self.derived("Tensor.gt", self.one(self.x, self.new(self.size(0))), self.one(0.5, 9))

    def window(self):
        return self.one(1, 2), self.one(0, 1)

    def entry(self):
        start, stop = (self.one(None, None, 1, -1, -2, self.count(), self.size()) for _ in range(2))
        cut = slice(start, stop, self.one(None, None, 2))
        return self.one(cut, cut, slice(None), None, 0, -1, 2, self.labels(self.count()))

    def step(self):
        self.x = self.one(*self.tensors)
        op, *args = self.one(*STEPS)(self)
        kwargs = args.pop() if isinstance(args[-1], dict) else {}
        keywords = tuple((key, as_inferred(value)) for key, value in kwargs.items())
        call = Call(as_inferred(args).items, keywords)
        outcome = evaluate(op, call)
        real = actual = error = None
        try:
            real = Sample(op, tuple(args), kwargs).map(as_real).run()
            actual = to_value(real, is_result=True)
        except (RuntimeError, IndexError, ValueError, AssertionError) as raised:
            error = str(raised)
        if error is None:
            name_counts(outcome.result, actual)
            self.keep(real, outcome.result)
        case = Case(op, "program", call, None, (), actual, error)
        self.score.add(case, outcome.result, is_error(outcome))

    def keep(self, real, inferred):
        if isinstance(real, tuple) and real:
            last = inferred.items[0] if isinstance(inferred, Items) else inferred
            real, inferred = real[0], getattr(last, "element", last)
        is_usable = isinstance(inferred, TensorValue) and real.is_floating_point()
        if is_usable and 0 < real.dim() <= 5 and 0 < real.numel() < MAX_ELEMENTS:
            self.tensors.append(Variable(real.contiguous(), inferred))


def name_counts(result, actual):
    """A new symbol stands for the size that torch gave where it first appears."""
    for inferred, real in pairs(result, actual):
        shapes = (getattr(value, "shape", ())[::-1] for value in (inferred, real))
        for size, number in zip(*shapes, strict=False):
            match size:
                case Symbolic(terms=(((_,), 1),)):
                    stands_for(size, number)


def score_programs(count, *, is_symbolic, length=15, seed=0):
    rng, score = random.Random(seed), SizeScore()
    with warnings.catch_warnings(), torch.random.fork_rng():
        warnings.simplefilter("ignore")
        torch.manual_seed(seed)
        for _ in range(count):
            program = Program(rng, score, symbolic if is_symbolic else lambda value: value)
            for _ in range(length):
                program.step()
    return score
