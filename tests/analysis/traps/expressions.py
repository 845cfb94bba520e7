# The harness sets YES, NO, TWO and the identity `opaque`, so they are unknown to the analysis.
import collections
import dataclasses
import enum
import functools
import itertools
import math
import random
from typing import NamedTuple

import numpy as np
import torch

# %% arithmetic on sizes that may be negative
x = torch.ones(5)[torch.ones(5) > 0]
n = len(x)
a = torch.ones(abs(n - 9))
b = torch.ones(abs(2 - n)) + torch.ones(n - 2)
c = torch.ones(-n % 4)
d = x[: 2 - n]
e = torch.ones(max(n - 9, 0))
f = torch.ones(len(range(n - 9)))
g = torch.ones(len([0] * (n - 9))) + torch.ones(0)
h = torch.ones(-(-n // 2)) + x[::2]

# %% a size is compared with zero
x = torch.ones(5)[torch.ones(5) < 0]
a = torch.ones(2 if len(x) else 3)
b = torch.ones(2 if len(x) > 0 else 3)
c = torch.ones(2 if x.numel() == 0 else 3)
d = torch.ones(2 if list(x) else 3)
e = torch.ones(len(x[:1]))

# %% powers and rounding
a = torch.tensor(round(TWO / 4))
b = torch.tensor((-8) ** 0.5)
c = torch.tensor(7.0 // 2)
d = torch.tensor(True + True)
e = torch.tensor(math.floor(np.float32(2.5)))
f = torch.tensor(round(np.float64(2.5), 1))
g = torch.tensor(max(torch.ones(()).item(), 2))
h = torch.tensor(divmod(7, 2.0))
i = torch.tensor(~True)

# %% text is taken apart
a = torch.ones([int(each) for each in "2, 3".split(",")])
b = torch.ones(len("a b  c".split()), len("a b  c".split(" ")))
c = torch.ones(int(f"{2:03d}"), int("%d" % 2.7), len(f"{'a'!r}"), len(f"{True}"))
d = torch.ones(len(str(torch.float32)), len(str(1.0)))
e = torch.ones(2, dtype=getattr(torch, "float" + str(64)))

# %% sequences are compared
shape = torch.ones(2, 3).shape
a = torch.ones(2 if shape == [2, 3] else 3)
b = torch.ones(2 if list(shape) == [2, 3] else 3)
c = torch.ones(2 if type(shape) is tuple else 3)
d = torch.ones(2 if (1, 2) < (1, 2, 0) else 3)
e = torch.ones(2 if {1: 2}.keys() == {1} else 3)
f = torch.ones(2 if range(2) == (0, 1) else 3)
g = torch.ones(2 if 1.0 in {1: 0} else 3)
h = torch.ones(2 if torch.float is torch.float32 else 3)
i = torch.ones(2 if torch.tensor(2) in [2] else 3)
j = torch.ones(2 if np.int64(2) in {2: 0} else 3)

# %% classes are tested
a = torch.ones(2 if isinstance(np.float64(1), float) else 3)
b = torch.ones(2 if isinstance(np.int64(1), int) else 3)
c = torch.ones(2 if isinstance(frozenset(), set) else 3)
d = torch.ones(2 if isinstance(range(TWO), list) else 3)
e = torch.ones(2 if isinstance(reversed(range(2)), range) else 3)
f = torch.ones(2 if isinstance(torch.ones(2).split(1), tuple) else 3)
g = torch.ones(2 if isinstance(torch.ones(2).tolist(), list) else 3)
h = torch.ones(2 if isinstance(torch.ones(2), torch.FloatTensor) else 3)
i = torch.ones(2 if hasattr([], "__len__") and not hasattr(1, "__len__") else 3)
j = torch.ones(2 if hasattr(torch.ones(2), "__iter__") else 3)
k = torch.ones(2 if hasattr((), "append") else 3)
m = torch.ones(2 if isinstance(torch.nn.Linear(1, 1).weight.data, torch.nn.Parameter) else 3)
n = torch.ones(2 if callable(torch.nn.ModuleList()) else 3)

# %% an array meets a tensor
a = np.ones(2) * torch.ones(2).numpy()[0] * torch.ones(()).item()
b = torch.ones(2) * np.float64(2)
c = torch.ones(2) + np.ones((3, 2))
d = np.float64(2) * torch.ones(2).long()
e = torch.ones(2)[np.array([True, False])]

# %% a list is repeated by a tensor or an array
a = torch.ones([2] * torch.tensor(2))
b = torch.ones([2] * np.int64(2))
c = torch.ones((1, 2) * True)

# %% keys are moved and replaced
table = {"a": 1, "b": 2}
table["a"] = table.pop("a")
a = torch.ones(list(table.values()))
table.popitem()
b = torch.ones(len(table))
table = {**{"a": 1}, opaque("a"): 4}
c = torch.ones(table["a"], len(table))
table = dict(zip("aab", (1, 2, 3)))
d = torch.ones(list(table.values()))

# %% counters and deques
a = torch.ones(collections.Counter("aab")["a"])
window = collections.deque([1, 2, 3], maxlen=2)
window.rotate(1)
b = torch.ones(list(window))

# %% slices of lists are assigned
sizes = [1, 2, 3, 4]
sizes[::2] = [5, 6]
a = torch.ones(sizes)
sizes = [1, 2, 3]
sizes.insert(-1, 4)
sizes.insert(9, 5)
del sizes[:1]
b = torch.ones(sizes)
sizes.sort(reverse=True)
sizes *= 1
c = torch.ones(sizes)

# %% the first item of a growing list is replaced
rows = [torch.ones(1)]
for _ in range(TWO):
    rows.append(torch.ones(2))
rows.pop(0)
a = rows[0]
random.shuffle(rows)
b = rows[0]

# %% enumerate and zip with unequal lengths
a = torch.ones(len(list(zip([1] * TWO, range(5)))))
for at, _ in enumerate([0] * TWO, start=3):
    b = torch.ones(at)
c = torch.ones(len(list(itertools.zip_longest([1], [1, 2]))))
d = torch.ones(list(itertools.accumulate([1, 2])))
e = torch.ones(len(list(itertools.product([1, 2], repeat=2))))

# %% a walrus in a comprehension
total = 0
rows = [torch.ones(total := total + 1) for _ in range(TWO)]
a = torch.ones(total)
b = rows[-1]

# %% a comprehension has effects in each round
stack = [1, 2, 3]
taken = [stack.pop() for _ in range(TWO)]
a = torch.ones(len(stack))
b = torch.ones(taken[1])


# %% any stops early
def check(x):
    return x.dim() == 1 or x.size(1) > 0


x = torch.ones(2)
y = torch.ones(2 if any(test() for test in (lambda: True, lambda: x.size(1))) else 3)

# %% the first that fits is taken
rows = [torch.ones(2, 2), torch.ones(2)]
y = next(row for row in rows if row.size(1) == 2)


# %% enums
class Kind(enum.IntEnum):
    SMALL = 1
    LARGE = enum.auto()


class Name(str, enum.Enum):
    A = "a"


a = torch.ones(Kind.LARGE, len(Kind))
b = torch.ones(2 if Name.A == "a" else 3)


# %% dataclasses are compared
@dataclasses.dataclass(frozen=True)
class Key:
    size: int


a = torch.ones(2 if Key(1) == Key(1) else 3)
b = torch.ones({Key(1): 2}.get(Key(1), 3))
c = torch.ones(dataclasses.astuple(Key(4)))


# %% a named tuple has methods
class Pair(NamedTuple):
    first: int
    second: int = 3

    def swapped(self):
        return Pair(self.second, self.first)


a = torch.ones(Pair._make([1, 2]))
b = torch.ones(Pair(1).swapped() + (4,))


# %% TorchScript's hint for a dtype is `int`
def window(size: int, dtype: int):
    return torch.hann_window(size, dtype=dtype)


made = opaque(window)(4, torch.float32)
