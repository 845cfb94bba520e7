import functools

import torch


# %% each call has its own facts
def flatten(x, start=1):
    flat = x.flatten(start)
    return flat


a = flatten(torch.ones(2, 3, 4))
b = flatten(torch.ones(2, 3, 4).long(), start=0)


# %% an error is placed in the callee
def average(x):
    return x.mean()  # raises


fine = average(torch.ones(2))
average(torch.arange(2))


# %% star arguments
def make(*sizes, fill=0, **options):
    return torch.full(sizes, fill, **options)


def relay(*args, **kwargs):
    return make(2, *args, **kwargs)


a = relay(3, 4)
b = relay(*[5], **{"fill": 1.5, "dtype": torch.float64})


# %% closures
def counter():
    width = 1

    def grow():
        nonlocal width
        width *= 2
        return torch.ones(width)

    return grow


grow = counter()
a = grow()
b = grow()
a + b  # raises


# %% globals
def load():
    global table
    table = torch.ones(4, 2).double()


load()
row = table[0]


# %% decorators
def returning(dtype):
    def decorate(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            return function(*args, **kwargs).to(dtype)

        return wrapper

    return decorate


@torch.no_grad()
@returning(torch.int32)
def double(x):
    return x * 2


y = double(torch.ones(3))
y.softmax(0)  # raises


# %% generators
def halves(x):
    while x.size(0) > 1:
        x = x[: x.size(0) // 2]
        yield x


def everything(x):
    yield x
    yield from halves(x)


joined = torch.cat(list(everything(torch.ones(8))))
first = next(halves(torch.ones(6, 2)))


# %% endless generators
def forever():
    while True:
        yield torch.ones(4, 2)


stream = forever()
for _ in range(3):
    batch = next(stream)

# %% functools and lambdas
wide = functools.partial(torch.zeros, 2, dtype=torch.int8)
a = wide(3)
b = functools.reduce(lambda x, y: x @ y, [torch.ones(1, 2), torch.ones(2, 3), torch.ones(3, 4)])


# %% recursion
def lift(x, times):
    return x if times == 0 else lift(x[None], times - 1)


y = lift(torch.ones(2), 3)
