import collections
import itertools

import torch

# %% rebinding and unpacking
x = 3
x = torch.ones(x, 2)
x = x.long()
first, *others = [x, x.float(), x[0]]
(a, b), c = others, x.sum()
x.mean()  # raises

# %% lists
rows = []
for width in (1, 2, 3):
    rows.append(torch.ones(2, width))
rows.insert(0, torch.ones(2, 4))
last = rows.pop()
joined = torch.cat(rows + [last] * 2, dim=1)
middle = rows[1:][::-1][0]
torch.stack(rows)  # raises

# %% long lists keep their length
rows = []
for _ in range(500):
    rows.append(torch.ones(3))
table = torch.stack(rows)

# %% dicts
batch = {"x": torch.rand(4, 3), "y": torch.zeros(4, dtype=torch.long)}
batch = {**batch, "mask": batch["y"] > 0}
batch.update(x=batch["x"].double())
x = batch.get("x")
fallback = batch.get("z", batch["y"])
mask = batch.pop("mask")
for value in batch.values():
    doubled = value * 2
1 - mask  # raises

# %% collections
Pair = collections.namedtuple("Pair", "keys values")
pair = Pair(torch.ones(2), values=torch.arange(3))
values = pair._replace(keys=None).values
groups = collections.defaultdict(list)
groups["a"].append(pair.keys)
stacked = torch.stack(groups["a"])

# %% comprehensions
sizes = [2 * n for n in range(5) if n % 2]
grid = [torch.ones(a, b) for a in sizes for b in sizes]
third = grid[2]
named = {f"w{at}": each.half() for at, each in enumerate(grid)}
picked = named["w3"]
total = sum(each.sum() for each in grid)
[each @ each for each in grid]  # raises

# %% iterators
widths = [3, 5, 7]
weights = [torch.ones(a, b) for a, b in zip(widths, widths[1:])]
x = torch.ones(1, 3)
for weight in itertools.chain(weights, map(torch.t, reversed(weights))):
    x = x @ weight
widest = torch.zeros(max(widths), len(sorted(widths)))
