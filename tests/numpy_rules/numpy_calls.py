"""The calls that the oracle tries, on arguments from `Samples`. Keywords may be left out."""

from typedtorch.rules.numpy.dtypes import SCALAR_TYPES

_UNARY = """negative positive sign abs absolute square reciprocal conj conjugate invert bitwise_not
exp exp2 expm1 log log2 log10 log1p rint sqrt sin cos tan sinh cosh tanh arcsin arccos arctan
arcsinh arccosh arctanh cbrt fabs deg2rad rad2deg degrees radians floor ceil trunc isnan isinf
isfinite signbit logical_not real imag nan_to_num .__neg__ .__pos__ .__abs__ .__invert__"""
_BINARY = """add subtract multiply divide true_divide floor_divide mod remainder power fmod maximum
minimum fmax fmin arctan2 hypot copysign logaddexp heaviside bitwise_and bitwise_or bitwise_xor
left_shift right_shift gcd lcm equal not_equal less less_equal greater greater_equal logical_and
logical_or logical_xor isclose allclose array_equal .__eq__ .__ne__ .__lt__ .__le__ .__gt__ .__ge__
"""
_ARITHMETIC = "add sub mul truediv floordiv mod pow and or xor lshift rshift"
_OPERATORS = " ".join(f".__{form}{op}__" for op in _ARITHMETIC.split() for form in ("", "r", "i"))


def _legacy(names):
    return " ".join(f"random.{name} RandomState.{name}" for name in names.split())


def _random(names):
    return " ".join(f"{_legacy(name)} Generator.{name}" for name in names.split())


CALLS = {
    # Creation and conversion
    "zeros ones empty ndarray": ["size, dtype=dtype"],
    "full": ["size, number, dtype=dtype"],
    "zeros_like ones_like empty_like": ["a, dtype=dtype", "a, shape=size"],
    "full_like": ["a, number, dtype=dtype"],
    "eye tri": ["n, M=n, k=n, dtype=dtype"],
    "identity": ["n", "n, dtype"],
    "arange": ["bound, dtype=dtype", "bound, bound, step=bound", "bound, step=bound", "stop=n"],
    "linspace": ["bound, bound, num=n, endpoint=flag, dtype=dtype", "a, b, n, axis=axis"],
    "logspace": ["bound, bound, num=n, dtype=dtype"],
    "meshgrid": ["*several('vector'), indexing=pick('xy', 'ij')", "a, free"],
    "indices": ["shape, dtype=dtype"],
    "frombuffer": ["bytes(64), dtype=dtype, count=n"],
    "fromfile": ["__file__, dtype='u1', count=n"],
    "fromstring": ["'1 2 3', pick(int, float, 'f4'), -1, ' '"],
    "fromiter": ["range(5), dtype, count=n"],
    "loadtxt": ["pick(['1'], ['1 2'], ['1 2', '3 4']), dtype=dtype, ndmin=pick(1, 2), unpack=flag"],
    "genfromtxt": ["pick(['1'], ['1 2'], ['1 2', '3 4']), dtype=dtype"],
    "array": ["a, dtype=dtype, ndmin=n", "several('number')", "several('a')", "[free, a], object"],
    "asarray ascontiguousarray asfortranarray": ["a, dtype=dtype", "several('a')", "number"],
    ".astype": ["a, dtype", "number, dtype, copy=flag"],
    " ".join(SCALAR_TYPES): ["a", "number"],
    "dtype": ["dtype"],
    "copy .copy shape .shape ndim .ndim size .size .dtype .__len__ .__iter__ .T": ["a"],
    ".tolist .real .imag .conj .conjugate ravel .ravel .flatten atleast_1d atleast_2d": ["a"],
    ".item": ["number", "a, 0"],
    ".__int__ .__index__ .__float__": ["number"],
    # Sampling
    _random("normal laplace logistic gumbel uniform lognormal beta gamma vonmises"): [
        "parameter, parameter, size=size"
    ],
    _random("binomial negative_binomial"): ["pick(3, [1, 2]), parameter, size=size"],
    _random("exponential rayleigh chisquare standard_t pareto weibull power poisson geometric"): [
        "parameter, size=size"
    ],
    _random("zipf"): ["2, size=size"],
    _random("triangular"): ["0, parameter, 2, size=size"],
    _random("random standard_normal standard_exponential"): ["size=size", "size, dtype='f4'"],
    f"{_random('standard_cauchy')} {_legacy('random_sample')} random.sample random.ranf": [
        "size=size"
    ],
    _legacy("rand randn"): ["*shape"],
    f"{_legacy('randint')} Generator.integers": ["n, size=size, dtype=dtype", "0, parameter"],
    _random("choice"): ["pick(n, np.int32(n), a, vector), size=size", "2, p=[0.5, 0.5], size=size"],
    _random("permutation"): ["pick(n, np.uint8(n), np.uint64(n), a)"],
    _random("dirichlet"): ["[1.0] * n, size=size"],
    _random("multinomial"): ["pick(n, [1, 2]), np.ones(pick(2, (2, 2))) / 2, size=size"],
    _random("multivariate_normal"): ["np.zeros(side), np.eye(side), size=size"],
    # Element by element
    _UNARY: ["a", "number"],
    f"{_BINARY} {_OPERATORS}": ["a, b", "b, a", "number, number"],
    ".__pow__": ["a, pick(2, 0.5, 2.0, -1, 0, 1, 1.0, np.float64(2), np.int64(2), np.array(0.5))"],
    "round around .round": ["a, decimals=n", "number"],
    "clip .clip": ["a, b, b", "a, None, b", "a, 0, 255", "a, min=b, max=b"],
    "where": ["a", "a, b, b", "a, a, b"],
    "interp": ["a, vector, vector"],
    # Reductions
    "sum prod nansum .sum .prod mean nanmean .mean": ["a, axis=axes, dtype=dtype, keepdims=flag"],
    "sum prod": ["shape", "list(shape), dtype=dtype"],
    """median nanmedian std var nanstd nanvar .std .var max min amax amin nanmax nanmin ptp .max
    .min argmax argmin nanargmax nanargmin .argmax .argmin all any .all .any""": [
        "a, axis=axes, keepdims=flag"
    ],
    "count_nonzero": ["a, axis=axes"],
    "average": ["a, axis=axes, weights=a, keepdims=flag"],
    "percentile quantile": [
        "a, pick(1, 0.5, [0.1, 0.5], [0, 1], np.float32(0.5), [[0.5]]), axis=axes, keepdims=flag"
    ],
    "cumsum cumprod .cumsum .cumprod": ["a, axis=pick(axis, None), dtype=dtype"],
    "diff": ["a, n=pick(0, 1, 2), axis=axis"],
    "bincount": ["[0, 3], weights=[1, 2], minlength=n"],
    "histogram": ["a, bins=pick(n, [0, 5, 9]), density=flag, range=(0, 9)"],
    # Sorting and searching
    "sort argsort .argsort": ["a, axis=pick(axis, None)"],
    "partition argpartition .argpartition": ["a, 0, axis=pick(axis, None)"],
    "searchsorted .searchsorted": ["vector, a"],
    "digitize": ["a, [1, 2]"],
    "nonzero .nonzero flatnonzero argwhere": ["a"],
    "triu_indices tril_indices": ["n, k=n"],
    "unique": ["a, return_index=flag, return_inverse=flag, return_counts=flag, axis=axis"],
    "isin union1d intersect1d setdiff1d": ["a, free"],
    # Indexing
    ".__getitem__": ["a, key"] * 30,
    "take .take": ["a, indices, axis=axis"],
    "take_along_axis": ["a, np.zeros(base, int), axis", "a, np.zeros(n, int), None"],
    "delete": ["a, pick(0, [0], cut), axis=axis"],
    "insert": ["a, pick(0, [0]), 1, axis=axis"],
    "triu tril diag": ["a, k=n"],
    # Shaping
    "reshape .reshape": ["a, regrouped", "a, -1", "a, base"],
    ".reshape": ["a, *regrouped"],
    "transpose .transpose": ["a", "a, order"],
    ".transpose": ["a, *order"],
    "swapaxes .swapaxes": ["a, axis, axis"],
    "moveaxis": ["a, axis, axis", "a, order[:2], order[:2]"],
    "expand_dims": ["a, axes"],
    "squeeze .squeeze flip": ["a, axis=axes"],
    "fliplr flipud": ["a"],
    "broadcast_to": ["b, base"],
    "roll": ["a, n, axis=axis"],
    "rot90": ["a, k=n"],
    "tile": ["a, size"],
    "repeat .repeat": ["a, pick(n, n, [2], [1, 2]), axis=axis"],
    "pad": [
        "a, pick(n, (n,), (n, n), [(n, n)], np.array([1, 2])), mode='edge'",
        "a, each((0, 1), [2, 2], (3, 0)), constant_values=n",
        "a, each((1,), [2], np.array([3]))",
    ],
    # Joining
    "stack concatenate": ["several('a'), axis=axis, dtype=dtype", "a, axis=axis"],
    "concatenate": ["several('free'), None", "several('vector')"],
    "hstack vstack dstack column_stack": ["several('a')", "[vector, matrix]", "a", "[b, b]"],
    "append": ["a, a, axis=axis", "a, b"],
    "split array_split": ["a, pick(n, [1], [1, 2], np.array([1])), axis=axis"],
    # Linear algebra
    "matmul dot .dot .__matmul__": ["pick(matrix, vector), factor"],
    ".__rmatmul__": ["factor, pick(matrix, vector)"],
    ".__imatmul__": ["matrix, square"],
    "dot inner outer": ["a, b"],
    "convolve correlate": ["vector, vector"],
    "einsum": [
        "pick('...ij,...jk->...ik', 'ij,jk', 'bij,bjk->kib', '...j,j', 'ij,j->'), matrix, factor",
        "pick('i...->...', 'i...j->j...i', 'ba', 'ii', '...i->i...', 'ij->'), a",
    ],
    "trace .trace": ["a"],
    "linalg.norm": ["a, ord=pick(None, 0, 1, 2, 3, np.inf), axis=axes, keepdims=flag"],
    "linalg.inv linalg.cholesky linalg.det linalg.eigh": ["square"],
    "linalg.pinv": ["matrix"],
    "linalg.svd": ["matrix, full_matrices=flag"],
    "linalg.solve": ["square, factor"],
    "cov corrcoef": ["a, rowvar=flag"],
    "fft.fft fft.ifft fft.rfft": ["a, n=n, axis=axis"],
    "fft.fft2 fft.ifft2 fft.fftn fft.ifftn fft.fftshift fft.ifftshift": ["a"],
}
