# The harness sets YES, NO, TWO and the identity `opaque`, so they are unknown to the analysis.
import dataclasses
import functools
import operator

import torch


# %% a cached property is computed once
class Box:
    width = 2

    @functools.cached_property
    def x(self):
        return torch.ones(self.width)


box = Box()
a = box.x
box.width = 3
b = box.x

# %% a cached function is called once
width = 2


@functools.lru_cache
def table():
    return torch.ones(width)


a = table()
width = 3
b = table() + a


# %% a descriptor converts what is set
class Floats:
    def __set__(self, owner, value):
        owner._x = value.float()

    def __get__(self, owner, cls):
        return owner._x


class Box:
    x = Floats()


box = Box()
box.x = torch.arange(2)
y = box.x.mean()


# %% every attribute is intercepted
class Box:
    def __getattribute__(self, name):
        return object.__getattribute__(self, name).float()


box = Box()
box.x = torch.arange(2)
y = box.x.mean()


# %% a class is changed
class A:
    def make(self):
        return torch.ones(2)


class B(A):
    def make(self):
        return torch.ones(3)


box = A()
box.__class__ = B
y = box.make()


# %% subclasses register themselves
class Base:
    kinds = []

    def __init_subclass__(cls):
        Base.kinds.append(cls)


class One(Base):
    pass


y = torch.ones(len(Base.kinds))


# %% an operator defers to the other operand
class Left:
    def __add__(self, other):
        return NotImplemented


y = Left() + torch.ones(2).sum().item().__class__(1) if NO else torch.ones(2)


# %% a tensor defers to the other operand
class Scale:
    def __rmul__(self, x):
        return x.long()[None]


y = torch.ones(2) * Scale()


# %% a dict with a fallback
class Sizes(dict):
    def __missing__(self, key):
        return 3


y = torch.ones(Sizes(a=2)["b" if YES else "a"])


# %% a dataclass with an argument for its initialiser
@dataclasses.dataclass
class Config:
    scale: dataclasses.InitVar[int]
    width: int = 2

    def __post_init__(self, scale):
        self.width *= scale


y = torch.ones(Config(3).width)


# %% dispatch on the type
@functools.singledispatch
def convert(x):
    return x.float()


@convert.register
def _(x: list):
    return torch.tensor(x)


y = convert([1, 2])


# %% a callback is run by unknown code
def widen():
    helper()


def helper():
    global width
    width = 3


width = 2
opaque(widen)()
y = torch.ones(width)


# %% an attribute is named by unknown text
class Config:
    width = 2


config = Config()
setattr(config, opaque("width"), 3)
y = torch.ones(config.width)


# %% a default argument is shared
def remember(x, seen=[]):
    seen.append(x)
    return torch.stack(seen)


a = remember(torch.ones(2))
b = remember(torch.ones(2))

# %% closures share their loop variable
makers = [lambda: torch.ones(size) for size in (2, 3)]
y = makers[0]()

# %% closures made in a loop have their own defaults
for size in range(1, TWO + 1):

    def make(size=size):
        return torch.ones(size)


y = make()


# %% a decorator replaces a class
def as_factory(cls):
    return lambda: torch.ones(2)


@as_factory
class Thing:
    pass


y = Thing()


# %% a global in a class body
class Setup:
    global width
    width = 3


class Other:
    width = 2


y = torch.ones(width)


# %% a subclass of tensor
class Lenient(torch.Tensor):
    def mean(self):
        return self.float().sum()


y = torch.arange(2).as_subclass(Lenient).mean()


# %% a hint that is wrong
def scale(x: int, factor: float = 2):
    return x * factor


y = scale(torch.ones(2))

# %% a function is called with a module's globals changed
width = 2
globals().update(opaque({"width": 3}))
y = torch.ones(width)


# %% an asynchronous function changes state
async def widen():
    global width
    width = 3


width = 2
try:
    widen().send(None)
except StopIteration:
    pass
y = torch.ones(width)


# %% a missing attribute of a library raises
try:
    torch.no_such_thing
    width = 3
except AttributeError:
    width = 2
y = torch.ones(width)

# %% a missing import raises
try:
    from torch import no_such_thing

    width = 3
except ImportError:
    width = 2
y = torch.ones(width)


# %% private names belong to their class
class Base:
    def __init__(self):
        self.__x = torch.ones(2)

    def get(self):
        return self.__x


class Derived(Base):
    def __init__(self):
        super().__init__()
        self.__x = torch.ones(3)


y = Derived().get()


# %% an operand overrides torch's functions
class Diagonal:
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        return args[1]


y = torch.linalg.solve_triangular(Diagonal(), torch.ones(3), upper=False)
