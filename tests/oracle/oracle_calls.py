"""One call of a torch op, in three guises: run for real, as rule values, and as source text."""

import math
import operator
from dataclasses import dataclass, replace

import numpy as np
import torch
from oracle_corpus import Case

from typedtorch.dtypes import MARKERS
from typedtorch.rules import values
from typedtorch.rules.sizes import of_rank

STATE = values.State(torch_version=tuple(map(int, torch.__version__.split(".")[:2])))
AUTOCAST = STATE._replace(autocast=True)

SYMBOLS = {
    **{"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%"},
    **{"pow": "**", "matmul": "@", "and": "&", "or": "|", "xor": "^"},
    **{"lshift": "<<", "rshift": ">>"},
}
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
# How Python spells a special method, with {0} for the receiver.
SPELLINGS = {
    **{f"__{name}__": f"{{0}} {sign} {{1}}" for name, sign in (SYMBOLS | COMPARISONS).items()},
    **{f"__r{name}__": f"{{1}} {sign} {{0}}" for name, sign in SYMBOLS.items()},
    **{f"__i{name}__": f"{{0}} {sign}= {{1}}" for name, sign in SYMBOLS.items()},
    **{"__neg__": "-{0}", "__pos__": "+{0}", "__invert__": "~{0}", "__abs__": "abs({0})"},
    **{"__len__": "len({0})", "__getitem__": "{0}[{1}]", "__setitem__": "{0}[{1}] = {2}"},
}


class Unspellable(Exception):
    """An argument, such as a callback, that has no source text here."""


@dataclass(frozen=True)
class Sample:
    op: str
    args: tuple
    kwargs: dict
    # The dtypes that torch's op database declares for this call on CUDA.
    on_cuda: frozenset = frozenset()
    # Where `run` puts the tensors.
    device: str = "cpu"

    def map(self, change):
        """Applies `change` to every argument, and to the items of lists and tuples."""
        kwargs = {key: map_leaves(value, change) for key, value in self.kwargs.items()}
        return replace(self, args=map_leaves(self.args, change), kwargs=kwargs)

    def leaves(self):
        found = []
        self.map(found.append)
        return found

    def tensors(self):
        return list(filter(torch.is_tensor, self.leaves()))

    def changes(self, types, change):
        """Yields the sample with each of its leaves of these types changed in turn."""
        for at, leaf in enumerate(leaves := self.leaves()):
            if type(leaf) in types:
                changed = iter([*leaves[:at], change(leaf), *leaves[at + 1 :]])
                yield self.map(lambda _, changed=changed: next(changed))

    def call(self, state=STATE):
        kwargs = tuple((key, to_value(value)) for key, value in self.kwargs.items())
        return values.Call(tuple(map(to_value, self.args)), kwargs, state=state)

    def copy(self):
        """An op may write to its arguments."""
        return self.map(lambda leaf: copy_to(leaf, self.device) if torch.is_tensor(leaf) else leaf)

    def run(self):
        fresh = self.copy()
        namespace, _, name = self.op.rpartition(".")
        target = resolve(self.op)
        if namespace == "Tensor" and not isinstance(fresh.args[0], torch.Tensor):
            raise TypeError("a method needs a tensor")
        if not callable(target):
            return getattr(*fresh.args, name, **fresh.kwargs)
        if name[:3] == "__r" and name[3:-2] in SYMBOLS:
            return getattr(operator, f"__{name[3:]}")(*reversed(fresh.args))
        result = (
            getattr(operator, name) if name in SPELLINGS and hasattr(operator, name) else target
        )(*fresh.args, **fresh.kwargs)
        return list(result) if name == "__iter__" else result

    def case(self, kind, state=STATE):
        text, operands = self.source()
        values = tuple(map(to_value, operands))
        return Case(self.op, kind, self.call(state), text, values, *outcome_of(self.run))

    def source(self):
        """The call as text, or None, and the tensors and arrays that it names."""
        operands = []
        try:
            args, kwargs = self.spell_arguments(operands)
        except Unspellable:
            return None, ()
        namespace, _, name = self.op.rpartition(".")
        if namespace != "Tensor":
            prefix = "" if namespace in ("torch", "typedtorch") else "torch."
            text = f"{prefix}{self.op}({', '.join(args + kwargs)})"
        elif name in SPELLINGS:
            text = SPELLINGS[name].format(
                *(f"({arg})" if arg[0] == "-" else arg for arg in args), "", ""
            )
        elif callable(resolve(self.op)):
            text = f"{args[0]}.{name}({', '.join(args[1:] + kwargs)})"
        else:
            text = f"{args[0]}.{name}"
        return text, tuple(operands)

    def spell_arguments(self, operands):
        args = [spell(arg, operands) for arg in self.args]
        return args, [f"{key}={spell(value, operands)}" for key, value in self.kwargs.items()]


def copy_to(tensor, device):
    return tensor.clone() if device == "cpu" else tensor.to(device, non_blocking=True)


def outcome_of(run, describe=lambda result: to_value(result, is_result=True)):
    """What `run` returns and what it raises, one of them None."""
    try:
        return describe(run()), None
    except Exception as raised:
        return None, f"{type(raised).__name__}: {raised}".splitlines()[0][:160]


def resolve(op):
    package, _, name = op.partition(".")
    if package in ("typedtorch", "einops"):
        return getattr(__import__(package), name)
    return operator.attrgetter(op.removeprefix("torch."))(torch)


def exists(op):
    try:
        resolve(op)
    except AttributeError:
        return False
    return True


def map_leaves(value, change):
    if type(value) in (list, tuple):
        return type(value)(map_leaves(item, change) for item in value)
    return change(value)


def dtype_name(dtype):
    return str(dtype).removeprefix("torch.")


def to_value(value, is_result=False):
    def only(dtype):
        return frozenset({dtype_name(dtype)})

    match value:
        case torch.Tensor():
            return values.TensorValue(
                only(value.dtype), of_rank(value.dim()) if value.is_nested else tuple(value.shape)
            )
        case np.ndarray() | np.generic():
            return values.ArrayValue(only(value.dtype), value.shape, isinstance(value, np.generic))
        case bool() | int() | float() | complex():
            is_literal = type(value) is int or (not is_result and value == value)
            return values.Scalar(frozenset({type(value).__name__}), value if is_literal else None)
        case torch.dtype():
            return values.DTypeValue(only(value))
        case torch.Size():
            return values.Size(tuple(value))
        case list() | tuple():
            items = tuple(to_value(item, is_result) for item in value)
            return values.Items(items, isinstance(value, tuple))
        case str():
            return values.Text(value)
        case slice():
            return values.Slice(*map(to_value, (value.start, value.stop, value.step)))
        case torch.device():
            return values.DEVICE
    return values.NONE if value is None else values.ELLIPSIS if value is ... else values.OBJECT


def spell(value, operands):
    match value:
        case torch.Tensor() | np.ndarray() | np.generic():
            if dtype_name(value.dtype) not in MARKERS:
                raise Unspellable
            operands.append(value)
            return f"x{len(operands) - 1}"
        case float() if not math.isfinite(value):
            return f'float("{value}")'
        case torch.Size():
            return f"torch.Size({list(value)})"
        case list():
            return f"[{', '.join(spell(item, operands) for item in value)}]"
        case tuple():
            return f"({''.join(f'{spell(item, operands)}, ' for item in value)})"
        case torch.device():
            return f'torch.device("{value}")'
        case torch.dtype() | torch.layout() | torch.memory_format():
            return str(value)
        case None | bool() | int() | float() | complex() | str() | slice():
            return repr(value)
    if value is ...:
        return "..."
    raise Unspellable
