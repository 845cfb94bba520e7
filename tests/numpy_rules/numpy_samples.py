"""Random arguments for NumPy calls. Each property draws a new one."""

import math

import numpy as np

DTYPES = [
    "bool",
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float16",
    "float32",
    "float64",
]
DTYPES += ["complex64", "complex128"]
_COMMON = ["float32", "float64", "int64", "uint8"] * 3
_NUMBERS = [True, 0, 1, 2, 3, -1, 127, 200, 255, 300, -200, 40000, 70000, 2**31, 2**40]
_NUMBERS += [0.5, 1.0, 2.0, -1.5, 255.0, 1e5, 1e39, math.inf, 1j, 1e39j]


class Samples:
    """The arrays of one call share `base`, or a shape that broadcasts to it."""

    def __init__(self, rng):
        self.rng = rng
        self.base = self.shape
        self.side = rng.randint(1, 4)

    def __getitem__(self, name):
        if not hasattr(type(self), name) and name not in vars(self):
            raise KeyError(name)
        return getattr(self, name)

    def pick(self, *options):
        return self.rng.choice(options)

    def of(self, shape, dtype=None):
        dtype = dtype or self.pick(*DTYPES, *_COMMON, "object", "str")
        values = [self.rng.randint(1, 9) for _ in range(math.prod(shape))]
        return np.array(values).astype(dtype).reshape(shape)

    def data(self, shape):
        """An array, or the same numbers as a scalar or in lists."""
        array = self.of(shape)
        form = self.rng.random()
        if form < 0.1:
            return array.tolist()
        if form < 0.2 and shape:
            return [self.data(shape[1:]) for _ in range(shape[0])]
        return array[()] if form < 0.7 else array

    def each(self, *options):
        """A tuple with one of `options` for every dim."""
        return tuple(self.pick(*options) for _ in self.base)

    def several(self, name):
        return self.pick(list, tuple)(self[name] for _ in range(self.rng.randint(1, 4)))

    @property
    def shape(self):
        rank = self.pick(0, 1, 1, 2, 2, 2, 3, 3, 4)
        return tuple(self.pick(0, *[1, 2, 3, 4, 5] * 6) for _ in range(rank))

    @property
    def size(self):
        return self.pick(self.n, self.shape, self.shape, list(self.shape), np.int64(self.n))

    @property
    def n(self):
        return self.rng.randint(1, 4)

    @property
    def flag(self):
        return self.pick(True, False)

    @property
    def axis(self):
        return self.rng.randint(-len(self.base) - 1, len(self.base))

    @property
    def axes(self):
        return self.pick(None, self.axis, self.axis, (self.axis,), (self.axis, self.axis))

    @property
    def order(self):
        rank = len(self.base)
        return tuple(at - self.pick(0, 0, rank) for at in self.rng.sample(range(rank), rank))

    @property
    def dtype(self):
        name = self.pick(*DTYPES, *_COMMON)
        spelled = np.dtype(name)
        other = self.pick(int, float, bool, complex, object, str, None)
        return self.pick(spelled, spelled.type, name, spelled.str, spelled.char, other)

    @property
    def number(self):
        """A Python number, a NumPy scalar or an array of rank 0."""
        number = self.pick(*_NUMBERS)
        if self.rng.random() < 0.6:
            return number
        array = np.array(number).astype(self.pick(*DTYPES, *_COMMON))
        return self.pick(array, array[()], array[()])

    @property
    def bound(self):
        number = self.pick(0, 1, 2, 7, -3, 0.5, 0.1, 2.5)
        return self.pick(number, number, np.array(number + 3).astype(self.pick(*DTYPES))[()])

    @property
    def a(self):
        return self.data(self.base)

    @property
    def b(self):
        if self.rng.random() < 0.5:
            return self.number
        last = self.base[self.rng.randint(0, len(self.base)) :]
        return self.data(tuple(self.pick(size, size, 1) for size in last))

    @property
    def free(self):
        return self.data(self.shape)

    @property
    def vector(self):
        return self.data((self.side,))

    @property
    def matrix(self):
        return self.data((*self.base[:-2], self.n, self.side))

    @property
    def square(self):
        identity = np.eye(self.side) * np.ones((*self.base[:-2], 1, 1))
        return identity.astype(self.pick(*DTYPES, *_COMMON))

    @property
    def factor(self):
        """What `matrix` and `vector` can be multiplied by."""
        return self.data(self.pick((self.side,), (*self.base[:-2], self.side, self.n)))

    @property
    def parameter(self):
        """What any distribution accepts."""
        return self.pick(1, 1.0, np.float32(1), np.ones(self.base), [1, 1])

    @property
    def indices(self):
        return np.zeros(self.shape, self.pick("int64", "uint8"))[()]

    @property
    def cut(self):
        bounds = [self.pick(None, None, self.rng.randint(-5, 5)) for _ in range(2)]
        return slice(*bounds, self.pick(None, None, None, 2, -1))

    @property
    def key(self):
        def entry(at):
            mask = np.ones(self.base[at : at + self.pick(1, 1, 2)], bool)
            basic = [0, -1, self.cut, self.cut, slice(None), None, ...]
            return self.pick(*basic * 2, self.indices, [0, 0], [], mask, mask.tolist(), True)

        return self.pick(entry(0), *[tuple(map(entry, range(self.rng.randint(0, 4))))] * 2)

    @property
    def regrouped(self):
        sizes = [*self.rng.sample(self.base, len(self.base)), 1]
        sizes[:2] = [math.prod(sizes[:2])]
        if self.flag:
            sizes[self.rng.randrange(len(sizes))] = -1
        return tuple(sizes)
