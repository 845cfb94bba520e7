import argparse
import copy
import dataclasses
import enum
from typing import NamedTuple

import torch


# %% attributes and properties
class Memory:
    dtype = torch.float64

    def __init__(self, width):
        self.rows = torch.zeros(0, width, dtype=self.dtype)

    def add(self, row):
        self.rows = torch.cat([self.rows, row[None]])  # raises

    @property
    def total(self):
        return self.rows.sum(0)

    @classmethod
    def like(cls, x):
        return cls(x.size(-1))

    @staticmethod
    def blank():
        return torch.ones(3)


memory = Memory.like(Memory.blank())
memory.add(memory.blank())
rows = memory.rows
total = copy.deepcopy(memory).total
memory.add(torch.ones(4))


# %% inheritance
class Base:
    def run(self, x):
        return self.step(x)

    def step(self, x):
        return x[None]


class Casting(Base):
    def step(self, x):
        return super().step(x).long()


class Repeating(Base):
    def step(self, x):
        return super().step(x).repeat(3, 1)


class Both(Casting, Repeating):
    pass


a = Casting().run(torch.ones(2))
b = Both().run(torch.ones(2))


# %% special methods
class Box:
    def __init__(self, x):
        self.x = x

    def __getitem__(self, at):
        return self.x[at]

    def __len__(self):
        return len(self.x)

    def __add__(self, other):
        return Box(torch.cat([self.x, other.x]))

    def __call__(self):
        return self.x.T


box = Box(torch.ones(2, 3)) + Box(torch.ones(4, 3))
row = box[0]
turned = box()
counts = torch.zeros(len(box))


# %% dataclass configs
@dataclasses.dataclass
class Config:
    width: int = 8
    heads: int = 2
    sizes: list = dataclasses.field(default_factory=lambda: [1, 2])

    def __post_init__(self):
        self.head = self.width // self.heads


config = dataclasses.replace(Config(heads=4), width=12)
x = torch.ones(config.heads, config.head, *config.sizes)
x.view(Config().width)  # raises

# %% dict configs
config = {"model": dict(width=6, dtype=torch.float16), "batch": 2}


def build(batch, width, dtype):
    return torch.ones(batch, width, dtype=dtype)


x = build(config["batch"], **config["model"])

# %% argparse configs
parser = argparse.ArgumentParser()
parser.add_argument("--batch-size", type=int, default=4)
parser.add_argument("--sizes", type=int, nargs="+", default=[2, 3])
parser.add_argument("--double", action="store_true")
args = parser.parse_args()
x = torch.ones(args.batch_size, *args.sizes)
x @ torch.ones(args.batch_size)  # raises


# %% named tuples and enums
class Mode(enum.Enum):
    SUM = 1
    KEEP = 2


class Output(NamedTuple):
    logits: torch.Tensor
    mode: Mode = Mode.SUM


def reduce(output):
    return output.logits.sum() if output.mode is Mode.SUM else output.logits


a = reduce(Output(torch.ones(3)))
b = reduce(Output(torch.ones(3), Mode.KEEP))
