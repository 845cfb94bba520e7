"""Writes random programs, running each statement as it goes. See `oracle_corpus.programs`."""

import pickle
import random
import re
import sys
import warnings
from pathlib import Path

import torch
from oracle_calls import outcome_of
from oracle_corpus import Line, Program
from oracle_score import NOT_FOR_DTYPE

NAMES = "abcde"
# Every dimension has size 3, so that most statements fail for a dtype or not at all.
CHOICES = {
    "size": ("()", "(3,)", "(3,)", "(3, 3)", "(3, 3)", "(3, 3, 3)"),
    "dtype": tuple(
        f"torch.{name}"
        for name in "bool uint8 int32 int64 long float16 bfloat16 float32 float64 complex64".split()  # noqa: SIM905
    ),
    "number": ("1", "2", "3", "0.5", "2.0", "True"),
    "dim": ("0", "-1"),
    "flag": ("True", "False"),
    "arithmetic": ("+", "-", "*", "/", "+", "*", "//", "%", "**"),
    "logic": ("&", "|", "^"),
    "comparison": ("==", "!=", "<", ">="),
    "cast": ("float", "double", "half", "long", "int", "bool", "bfloat16"),
    "pointwise": ("sin", "exp", "abs", "neg", "sqrt", "sigmoid", "tanh", "floor", "square", "relu"),
    "reduction": ("sum", "mean", "prod", "amax", "argmax", "any", "std", "logsumexp"),
}
FACTORIES = (
    *("torch.rand({size})", "torch.randn({size})", "torch.zeros({size})"),
    *("torch.ones({size}, dtype={dtype})", "torch.randint(0, 3, {size})", "torch.arange(3)"),
    *("torch.full({size}, {number})", "torch.tensor({number})", "torch.eye(3)"),
    *("torch.tensor([{number}, {number}, {number}])", "torch.linspace(0, 1, 3)"),
)
EXPRESSIONS = (
    *("{x} {arithmetic} {x}",) * 4,
    *("{x} {arithmetic} {number}", "{number} {arithmetic} {x}", "{x}.{cast}()") * 2,
    *("{x}.{pointwise}()", "torch.{pointwise}({x})", "{x}.{reduction}({dim})") * 2,
    *("{x} {comparison} {x}", "{x} {comparison} {number}", "{x} {logic} {x}", "~{x}", "-{x}"),
    *("({x} {arithmetic} {x}) {arithmetic} {x}.{pointwise}()", "{x} @ {x}", "{x}.sum()"),
    *("torch.{reduction}({x}, dim={dim}, keepdim={flag})", "{x}.max()", "{x}.max({dim}).values"),
    *("{x}.min(dim={dim})[1]", "{x}.sort({dim}).indices", "{x}.cumsum({dim})", "{x}.to({dtype})"),
    *("{x}.to({x})", "{x}.type_as({x})", "{x}.to({x}.dtype)", "{x}.clone()", "{x}.detach()"),
    *("{x}[0]", "{x}[None]", "{x}[..., 1]", "{x}[:, None]", "{x}[{x}]", "{x}[{x} > 0].sum()"),
    *("{x}.unsqueeze({dim})", "{x}.transpose(0, -1)", "{x}.reshape(-1, 3)[0]", "{x}.flatten()[:3]"),
    *("torch.stack([{x}, {x}, {x}])", "torch.cat([{x}, {x}])[:3]", "{x}.expand(3, 3, 3)"),
    *("torch.where({x} > 1, {x}, {x})", "torch.where({x}, {x}, {number})", "{x}.softmax({dim})"),
    *("{x}.masked_fill({x}, {number})", "{x}.clamp(min={number})", "torch.maximum({x}, {x})"),
    *("torch.zeros_like({x})", "{x}.new_ones({size})", "torch.zeros({x}.shape)", "F.gelu({x})"),
    *("F.linear({x}, {x})", "F.mse_loss({x}, {x})", "F.log_softmax({x}, dim={dim})"),
    *("F.cross_entropy({x}, {x})", "{x}.gather({dim}, {x})", "F.one_hot({x}, 3)"),
    "torch.multinomial({x}, 3, True)",
)


def fill(template, rng, variables):
    def choose(match):
        return rng.choice(variables if match[1] == "x" else CHOICES[match[1]])

    return re.sub(r"{(\w+)}", choose, template)


def statement(rng, variables):
    """Source text, and the variable that it sets. Names are often bound again."""
    name = rng.choice(NAMES)
    if len(variables) < 2 or rng.random() < 0.1:
        return f"{name} = {fill(rng.choice(FACTORIES), rng, variables)}", name
    if name in variables and rng.random() < 0.1:
        return fill(
            f"{name} {{arithmetic}}= {rng.choice(('{x}', '{number}'))}", rng, variables
        ), name
    return f"{name} = {fill(rng.choice(EXPRESSIONS), rng, variables)}", name


def program(rng, length=12):
    scope, lines = {}, []
    while len(lines) < length:
        source, name = statement(rng, sorted(scope))
        trial = {key: tensor.clone() for key, tensor in scope.items()}

        def run(source=source, name=name, trial=trial):
            exec(source, {"torch": torch, "F": torch.nn.functional}, trial)
            return trial[name]

        actual, error = outcome_of(run)
        if error is None and trial[name].numel() and trial[name].dim() <= 4:
            scope = trial
            lines.append(Line(source, name, actual, None))
        elif error and len(lines) == length - 1 and is_decisive(error):
            lines.append(Line(source, name, None, error))
    return Program(tuple(lines))


def is_decisive(error):
    """An error that CUDA would raise too, and not because of values, sizes or ranks."""
    others = "not implemented|Half|invalid multinomial|Class values|dimensions|stack expects"
    return not NOT_FOR_DTYPE.search(error) and not re.search(others, error)


def main(output, count, seed):
    warnings.simplefilter("ignore")
    torch.manual_seed(int(seed))
    rng = random.Random(int(seed))
    Path(output).write_bytes(pickle.dumps([program(rng) for _ in range(int(count))]))


if __name__ == "__main__":
    main(*sys.argv[1:])
