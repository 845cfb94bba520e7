import itertools
import math
import types
from collections import namedtuple

import torch
from torch import distributions, nn


# %% a dict whose keys are attributes
class Settings(dict):
    def __init__(self, **given):
        super().__init__(**given)
        self.__dict__ = self


class Dotted(dict):
    __getattr__ = dict.__getitem__
    __setattr__ = dict.__setitem__


settings, dotted = Settings(width=3), Dotted(depth=2)
settings.update(height=4)
dotted.count = 5
x = torch.ones(settings.width, settings["height"], dotted.depth, *dict.values(dotted))


# %% a class with its own __new__
class Feature(namedtuple("Feature", "count width")):
    def __new__(cls, count, width=4):
        return super().__new__(cls, count, width * 2)


class Sized:
    def __new__(cls, size):
        return super().__new__(cls)

    def __init__(self, size):
        self.size = size


x = torch.ones(*Feature(3), Sized(5).size)


# %% a subclass of a private base
class Norm(nn.modules.batchnorm._BatchNorm):
    def forward(self, x):
        return x - self.running_mean


x = Norm(3)(torch.ones(2, 3))
y = torch.ones(isinstance(nn.BatchNorm2d(3), nn.modules.batchnorm._BatchNorm) + 1)

# %% more of the standard library
pairs = list(itertools.combinations(range(4), 2))
*_, total = itertools.accumulate([1, 2, 3])
rows = list(itertools.zip_longest([1, 2], [3], fillvalue=0))
x = torch.ones(len(pairs), total, int(math.modf(2.5)[1]))
y = types.MethodType(torch.cat, [torch.tensor(rows)])()

# %% a divergence
narrow = distributions.Normal(torch.zeros(3, 2), 1.0)
x = distributions.kl_divergence(narrow, distributions.Normal(torch.zeros(2), 2.0))

# %% the name of a tensor's type
x = torch.arange(3).type(torch.ones(2).double().type())
torch.ones(2).type(x)  # raises

# %% masks are combined without parentheses
x = torch.arange(4)
inside = (x > 0) & (x < 3)
x > 0 & x < 3  # raises
lone = torch.tensor(2)
is_inside = torch.as_tensor(0 < lone & 3 < 4)  # inexact


# %% a registry goes by the name that a wrapper takes over
import functools

BUILDERS = {}


def register(function):
    if function.__name__ in BUILDERS:
        raise ValueError(function.__name__)
    BUILDERS[function.__name__] = function


def logged(function):
    @functools.wraps(function)
    def wrapper(*args):
        return function(*args)

    return wrapper


@register
@logged
def short():
    return torch.ones(2)


@register
@logged
def long():
    return torch.ones(5)


x = BUILDERS["long"]()

# %% names in strings
import importlib

x = eval("torch.ones")(2)
y = importlib.import_module("torch.nn").Linear(2, 3)(x)


# %% an unknown setting in a function that is given no tensor
def run(options, width):
    if options["evaluate"]:
        torch.ones(width).view(3)  # raises


run(eval("{'evaluate': True}"), 2)


# %% a test for emptiness is no guess
def average(rows):
    count = rows.shape[0]
    if count > 0:
        return rows.mean()  # raises
    return 0


average(torch.ones(int(eval("1 + 1")), dtype=torch.long))

# %% an unknown value that is cast with astype
import numpy

scaled = torch.from_numpy(eval("numpy.ones(3)").astype(numpy.float64))  # inexact
torch.nn.Linear(3, 2)(scaled)  # raises

# %% a spectrogram as before torch 2
torch.stft(torch.rand(64), 16)  # raises
spectrum = torch.stft(torch.rand(64, dtype=torch.complex64), 16)  # unsized
