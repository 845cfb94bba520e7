# The harness sets YES, NO, TWO and the identity `opaque`, so they are unknown to the analysis.
import contextlib

import torch


# %% finally runs after an early return
def run(state):
    try:
        if YES:
            return
    finally:
        state["x"] = torch.ones(3)


state = {"x": torch.ones(2)}
run(state)
x = state["x"]

# %% finally runs after a break
x = torch.ones(2)
for _ in range(2):
    try:
        if YES:
            break
    finally:
        x = torch.ones(3)
y = x


# %% an exception on one path carries its state
def fail():
    global x
    if YES:
        x = torch.ones(3)
        raise ValueError


x = torch.ones(2)
try:
    fail()
except ValueError:
    y = x

# %% an exception on one path of a loop
x = torch.ones(2)
try:
    for _ in range(TWO):
        x = torch.ones(3)
        if YES:
            raise ValueError
        x = torch.ones(2)
except ValueError:
    y = x

# %% the outer of two handlers
x = torch.ones(2)
try:
    try:
        if YES:
            x = torch.ones(3)
            raise KeyError
    except IndexError:
        x = torch.ones(2)
except KeyError:
    y = x


# %% a handler that may not fit
class Missing(opaque(KeyError)):
    pass


try:
    raise Missing
except ValueError:
    x = torch.ones(2)
except KeyError:
    x = torch.ones(3)
y = x

# %% arithmetic raises
x = torch.ones(2)
try:
    rate = 1 / 0
    x = torch.ones(3)
except ZeroDivisionError:
    pass
y = x + torch.ones(2)

# %% a step on an unknown value raises
try:
    size = len(TWO)
except TypeError:
    y = torch.ones(2)
    size = 2
try:
    width = 3 if TWO.shape else 3
except AttributeError:
    width = 2
z = torch.ones(width)

# %% an unbound name raises
try:
    get_ipython
    width = 3
except NameError:
    width = 2
y = torch.ones(width)

# %% a suppressed error skips the rest of the block
x = torch.ones(2)
with contextlib.suppress(KeyError):
    opaque({})["missing"]
    x = torch.ones(3)
y = x + torch.ones(2)


# %% a manager of the program's own swallows errors
class Quiet:
    def __enter__(self):
        pass

    def __exit__(self, *error):
        return True


x = torch.arange(2)
with Quiet():
    x.mean()
    x = torch.ones(3)
y = x


# %% a manager is left by an early return
class Widened:
    def __enter__(self):
        torch.set_default_dtype(torch.float64)

    def __exit__(self, *error):
        torch.set_default_dtype(torch.float32)


def run():
    with Widened():
        if YES:
            return


run()
y = torch.ones(2)


# %% a manager is left by an exception
class Widened:
    def __enter__(self):
        torch.set_default_dtype(torch.float64)

    def __exit__(self, *error):
        torch.set_default_dtype(torch.float32)


try:
    with Widened():
        raise ValueError
except ValueError:
    y = torch.ones(2)


# %% a generator's manager reads what the block did
@contextlib.contextmanager
def collecting(result):
    rows = []
    yield rows
    result.append(torch.stack(rows))


result = []
with collecting(result) as rows:
    rows.append(torch.ones(2))
y = result[0]


# %% the else of a try without handlers that fit
def read(x):
    try:
        return x.mean()
    except RuntimeError:
        if x.is_floating_point():
            raise
        return x.float().mean()


y = read(torch.arange(2))


# %% an error that is turned into another
def read(x):
    try:
        return x.mean()
    except RuntimeError as error:
        raise KeyError from error


try:
    y = read(torch.arange(2))
except KeyError:
    y = torch.ones(1)

# %% a chained comparison stops early
x = torch.ones(3)
if 1 == x.dim() == 0 < x.item():
    pass

# %% a guard sets a name
match TWO:
    case int() if width := 3:
        y = torch.ones(width)


# %% a name that is bound in some rounds only
def last():
    for at in range(TWO * 50):
        if at:
            y = x
        x = torch.ones(3)


x = torch.ones(2)
last()

# %% a loop that does not run
x = torch.ones(2)
for _ in range(TWO - 2):
    x = torch.ones(3)
y = x + torch.ones(2)

# %% a value changes in late rounds only
a = b = c = d = e = f = g = torch.ones(1)
for _ in range(TWO * 50):
    a, b, c, d, e, f, g = b, c, d, e, f, g, torch.ones(2).long()
y = a


# %% a first round that differs
def run(count):
    state = torch.zeros(1).long()
    for step in range(count):
        if step > 0:
            state.mean()
        state = torch.ones(3)
    return state


y = run(TWO * 100)


# %% two tests on one flag
def run(x):
    flag = torch.rand(1).item() < 2
    if flag:
        x = x[None]
    if flag:
        x = x.transpose(0, 1)
    return x


y = run(torch.ones(3))

# %% an arm for the first round does not run in a later one
rounds = eval("4")
score = torch.zeros(2, 3)
for step in range(1, rounds):
    if step == 1:
        score = score.unsqueeze(-1).expand(-1, -1, 2)
    score = score.view(2, 3, 2)
for step, _ in enumerate(eval("'abc'")):
    if step > 0:
        state = state.view(2, 1, 3)
    else:
        state = score.unsqueeze(0).expand(1, -1, -1, -1)[0, :, :, 0] if step else torch.ones(6)
    if not step:
        score = score.permute(2, 0, 1)[0]
    score = score.view(2, 3)

# %% a counter that falls may reach any number
flipped = torch.zeros(2)
for step in range(2, eval("-1"), -1):
    if step == 0:
        flipped = flipped.long()
result = flipped

# %% the counters of two ranges start anew
steps = [*range(eval("2")), *range(eval("2"))]
marked = torch.zeros(2)
seen = eval("0")
for step in steps:
    if step == 0 and seen:
        marked = marked.long()
    seen = eval("1")
result = marked

# %% an index from `np.s_` is a slice
import numpy as np

row = [1, 2, 3][np.s_[: eval("2")]]
padded = torch.tensor(np.array([np.pad(row, (0, 1))]))[0, 1]

# %% a counter that a loop may not take further
scores, kept, at = torch.zeros(1), [], 0
while len(kept) < eval("1"):
    kept.append(scores[at])
    at += 1
at = 0
for _ in eval("[0, 1]"):
    if len(kept) > eval("1"):
        break
    kept.append(scores[at])
    at += 1


# %% a guard that raises settles a flag
def pick(values, queries):
    are_inside = (queries < 2).all()
    if not are_inside and queries.ndim > 1:
        raise NotImplementedError
    return values if are_inside else values[queries < 2]


y = pick(torch.ones(1, 4), torch.rand(2, 4))


# %% a counter less a number is past its first value
def step(scores, time):
    if time == 0:
        assert scores.shape[0] == 1
    return torch.ones(3, 4)


scores = torch.ones(1, 4)
for time in range(1, TWO + 2):
    scores = step(scores, time - 1)
