# Programs that break an assumption of the analysis, so that it says something false of them.
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

# %% a list is changed ahead of its loop
rows = [torch.ones(1), torch.ones(2)]
for at, row in enumerate(rows):
    y = row
    rows[1] = torch.ones(3)


# %% a generator sees later changes
def widths(config):
    for _ in range(2):
        yield config["width"]


config = {"width": 2}
for width in widths(config):
    y = torch.ones(width)
    config["width"] = 3


# %% a generator changes state between its items
def stages(config):
    for width in (2, 3):
        config["width"] = width
        yield torch.ones(width)


config = {}
for x in stages(config):
    y = x + torch.ones(config["width"])


# %% a generator that is not run to its end
def stages():
    yield torch.ones(2)
    yield torch.arange(2).to(dtype).mean()


dtype = torch.int64
items = stages()
a = next(items)
dtype = torch.float32
b = next(items)

# %% a view of a dict is live
table = {"a": 1}
keys = table.keys()
table["b"] = 2
y = torch.ones(len(keys))

# %% one of two lists is changed
a, b = [torch.ones(1)], [torch.ones(1)]
either = a if YES else b
a[0] = torch.ones(2)
y = either[0]


# %% one of two objects is changed
class Box:
    def __init__(self):
        self.x = torch.ones(1)


boxes = [Box() for _ in range(2)]
either = boxes[TWO - 2]
boxes[0].x = torch.ones(2)
y = either.x

# %% one of two tensors is changed
a, b = torch.ones(2), torch.ones(2)
either = a if YES else b
a.unsqueeze_(0)
y = either

# %% a list is joined with an unknown value
rows = [torch.ones(1)]
either = rows if YES else opaque([])
either.append(torch.ones(1))
y = torch.cat(rows)

# %% a cast that gives the tensor itself
x = torch.ones(2)
same = x.float()
x.unsqueeze_(0)
y = same

# %% a tensor is changed after an augmented assignment
x = same = torch.ones(2)
x += opaque(1)
x.unsqueeze_(0)
y = same

# %% an unknown index is a slice
sizes = [1, 2, 3]
y = torch.tensor(sizes[opaque(slice(2))])


# %% an optional keyword is missing
def make(**options):
    return torch.ones(len(options))


options = {}
if NO:
    options["a"] = 1
y = make(**options)

# %% columns of no rows
columns = list(zip(*[(1, 2) for _ in range(TWO - 2)]))
y = torch.ones(len(columns))


# %% a dataset that loads when first asked
class Lazy(Dataset):
    width = 1

    def __len__(self):
        return 3

    def __getitem__(self, at):
        self.width += 1
        return torch.ones(self.width)


for batch in DataLoader(Lazy()):
    x = batch


# %% a mode changes every op
class Floats(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        return function(*(each.float() for each in args))


x = torch.arange(2)
with Floats():
    y = x.mean()


# %% equality of the program's own
class Anything:
    def __eq__(self, other):
        return True


y = torch.ones(2 if Anything() == None else 3)


# %% unknown code changes a class
class Config:
    width = 2


setattr(opaque(Config), "width", 3)
y = torch.ones(Config.width)

# %% a loop of no rounds would fail
x = torch.ones(3)


def run(x, extra):
    for _ in range(extra):
        x = nn.Linear(4, 4)(x)
    return x


y = run(x, TWO - 2)


# %% a while loop of no rounds would fail
def run(x, levels):
    while levels > 0:
        x = x.sum(1)
        levels -= 1
    return x


y = run(torch.ones(3), TWO - 2)


# %% a comprehension of no rounds would fail
def run(x, dims):
    return [x.sum(1) for _ in dims]


x = torch.ones(3)
run(x, opaque([]))


# %% a window that is always cut short
data = torch.arange(3)
for start in range(0, TWO, 8):
    y = data[start * 1 : start * 1 + 8] + torch.arange(3)

# %% a size that was given from outside is zero
x = torch.ones(TWO - 2, 3)
a = torch.ones(2 if x.size(0) > 0 else 3)
b = torch.ones(2 if x.numel() == 0 else 3)
c = x[:1]

# %% keys are added in either order
table = {}
if NO:
    table["a"], table["b"] = 1, 2
else:
    table["b"], table["a"] = 2, 1
y = torch.ones(list(table.values()))
