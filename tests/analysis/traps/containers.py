# The harness sets YES, NO, TWO and the identity `opaque`, so they are unknown to the analysis.
import collections
import copy
import heapq
import itertools
import operator

import numpy as np
import torch

# %% an iterator is used up
rows = iter([torch.ones(2)])
for _ in rows:
    pass
y = torch.ones(len(list(rows)))

# %% an iterator goes on after a break
sizes = iter([1, 2, 3])
for size in sizes:
    break
y = torch.ones(next(sizes))

# %% zip takes from an iterator
sizes = iter([1, 2, 3])
pairs = list(zip("a", sizes))
y = torch.ones(next(sizes))

# %% a list grows while it is looped over
sizes = [1]
for size in sizes:
    if size < 3:
        sizes.append(size + 1)
y = torch.ones(len(sizes)) + torch.ones(3)

# %% a set has its own order
for size in {3, 1, 2}:
    pass
y = torch.ones(size)

# %% a list of a set has its own order
y = torch.ones(list({3, 1, 2}))

# %% one of many lists is changed
rows = [[] for _ in range(TWO)]
rows[0].append(1)
y = torch.ones(len(rows[1]))


# %% one of many objects is changed
class Box:
    def __init__(self):
        self.x = torch.ones(1)


boxes = [Box() for _ in range(TWO)]
boxes[0].x = torch.ones(2)
y = boxes[1].x

# %% one of many tensors is changed
rows = [torch.ones(2) for _ in range(TWO)]
rows[0].unsqueeze_(0)
y = rows[1]

# %% a failed test of equality
options = {1: torch.ones(1), "a": torch.ones(2)}
y = options[True]

# %% equal lists of unknown length
a = [1] * TWO
y = torch.ones(2 if a == [1, 1] else 3)

# %% sorting by a key
rows = sorted([torch.ones(3), torch.ones(2)], key=len)
y = rows[0]

# %% a heap
sizes = [3, 1, 2]
heapq.heapify(sizes)
y = torch.ones(sizes[0])

# %% an operator changes a list
sizes = [1]
operator.iadd(sizes, [2])
y = torch.ones(sizes)

# %% an ordered dict is reordered
table = collections.OrderedDict(a=1, b=2)
table.move_to_end("a")
y = torch.ones(list(table.values()))

# %% a set is updated in place
sizes = {1, 2}
sizes.intersection_update({1})
y = torch.ones(len(sizes))

# %% discarding what is not there
sizes = {1, 2}
sizes.discard(3)
y = torch.ones(len(sizes))

# %% an array changes its shape
table = np.zeros(6)
table.resize((2, 3))
y = torch.from_numpy(table)

# %% a shallow copy of a tensor
x = torch.ones(2)
copy.copy(x).unsqueeze_(0)
y = x


# %% several targets are deleted
table = {"a": 1, "b": 2, "c": 3}
del (table["a"], table["b"])
y = torch.ones(len(table))


# %% an argument is changed by a later one
def grow(sizes):
    sizes.append(2)
    return 3


sizes = [1]
y = torch.ones(sizes + [grow(sizes)])

# %% the last of equal maxima
y = torch.tensor(max(1, 1.0))
z = torch.tensor(min(torch.ones(2).sum().item(), 1))

# %% a negative size is made positive
x = torch.ones(4)[torch.ones(4) > 0]
y = torch.ones(abs(-len(x))) + x

# %% the rows of a tensor are distinct
rows = list(torch.ones(2, 3))
rows[0].unsqueeze_(0)
y = rows[1]

# %% sizes that differ from round to round
rows = [torch.ones(n)[torch.ones(n) > 0] for n in range(1, TWO + 1)]
y = torch.ones(len(rows[0]), len(rows[1]))

# %% pairs of unknown number
rows = list(itertools.islice(itertools.cycle([1, 2]), 3))
y = torch.ones(rows)

# %% only one of the values that a state may be is a pair
first = torch.zeros(1, 2, 3)
state = (first, first) if YES else first
hidden, cell = state
