"""Fourier transforms, differences, integrals, distances and statistics."""

from typing import Final

from typedtorch.dtypes import COMPLEX, DTypes
from typedtorch.rules import results, shapes
from typedtorch.rules.accepted import (
    FLOAT,
    FLOAT_OR_COMPLEX,
    INT,
    NOT_BFLOAT16,
    NOT_BOOL,
    ONLY_COMPLEX,
)
from typedtorch.rules.arguments import Arguments, number_kinds
from typedtorch.rules.conditions import given, is_set, no
from typedtorch.rules.operands import equal, promote, promoted
from typedtorch.rules.parts import Part, labelled
from typedtorch.rules.problems import wrong_dtype
from typedtorch.rules.rule import computed, define, section, tensor
from typedtorch.rules.shapes import signals
from typedtorch.rules.shapes.matching import from_rank
from typedtorch.rules.sizes import add
from typedtorch.rules.values import Items, Many, TensorValue, Value

section("Fourier transforms")


_REAL_SIGNAL: Final = NOT_BFLOAT16._replace(
    label="a real dtype other than BFloat16", dtypes=NOT_BFLOAT16.dtypes - COMPLEX
)
_SIGNAL: Final = NOT_BFLOAT16._replace(
    label="Float or Complex other than BFloat16",
    dtypes=NOT_BFLOAT16.dtypes & FLOAT_OR_COMPLEX.dtypes,
)
# Where CUDA takes bfloat16, it computes in float32.
_WIDENED: Final = results.mapped("same", {"bfloat16": "float32"})
_SPECTRUM: Final = results.chained(_WIDENED, results.complexified)
_WAVE: Final = results.chained(_WIDENED, results.floated_real)

for _suffix, _parameters in (("", "n dim"), ("2", "s dim"), ("n", "s dim")):
    for _names, _accepts, _returns, _shape in (
        ("fft ifft", NOT_BFLOAT16, _SPECTRUM, signals.transformed(_suffix)),
        ("rfft ihfft", _REAL_SIGNAL, _SPECTRUM, signals.transformed(_suffix, "result")),
        ("irfft hfft", NOT_BFLOAT16, _WAVE, signals.transformed(_suffix, "input")),
    ):
        define(
            " ".join(f"fft.{name}{_suffix}" for name in _names.split()),
            f"input {_parameters} norm * axis",
            accepts=_accepts,
            returns=_returns,
            shape=_shape,
        )

_STFT_PARAMETERS: Final = (
    "input n_fft hop_length win_length window center pad_mode normalized onesided "
    "return_complex align_to_window"
)
_AS_PAIRS: Final = no(is_set("return_complex", default=True))
for _when, _returns, _shape in (
    (is_set("return_complex"), _SPECTRUM, signals.spectrogram(())),
    (_AS_PAIRS, _WAVE, signals.spectrogram((2,))),
):
    define(
        "stft",
        _STFT_PARAMETERS,
        when=_when,
        of=promoted("input window"),
        needs={"input": _SIGNAL},
        takes_ranks={"input": (1, 2)},
        returns=_returns,
        shape=_shape,
    )


@computed("stft", _STFT_PARAMETERS, when=no(given("return_complex")))
def _stft_of_complex(call: Arguments) -> Value:
    """Complex, and only for a complex `input` or `window`."""
    dtypes = promoted("input window").apply(call)
    if dtypes.isdisjoint(COMPLEX):
        found = call.describe("input", call["input"])
        raise wrong_dtype(f"{call.op} needs `return_complex`, since {found}; pass it")
    # Code from before torch 2 leaves it out, and what it expects is not what comes out.
    is_complex = dtypes <= COMPLEX
    return (
        tensor(call, dtypes, signals.spectrogram(()).apply(call)) if is_complex else TensorValue()
    )


for _when, _returns in (
    (is_set("return_complex"), results.same),
    (no(is_set("return_complex")), results.real),
):
    define(
        "istft",
        "input n_fft hop_length win_length window center normalized onesided length return_complex",
        when=_when,
        of=promoted("input window"),
        needs={"input": ONLY_COMPLEX},
        takes_ranks={"input": (2, 3)},
        returns=_returns,
        shape=signals.waveform,
    )

section("Differences, distances and statistics")


def _differenced(call: Arguments) -> DTypes:
    """With `n=0`, nothing is joined to the input."""
    order, joined = call.integer("n", 1), promoted("input prepend append").apply(call)
    return joined if order else call.dtypes("input") | (joined if order is None else frozenset())


define(
    "diff",
    "input n dim prepend append",
    of=Part("`input` `prepend` `append`, promoted", _differenced),
    takes_ranks={"input": from_rank(1)},
    shape=signals.differences,
)


@labelled("`input`, promoted with each `spacing`")
def _spaced(call: Arguments) -> DTypes:
    found = results.floated.apply(call, call.dtypes("input"))
    for name, spacing in call.operands(("spacing",)):
        step = TensorValue(results.floated.apply(call, call.dtypes_of(spacing)))
        found |= promote(call, [("input", call["input"]), (name, spacing)])
        found |= promote(
            call, [("input", call["input"]), (name, spacing if number_kinds(spacing) else step)]
        )
    return found


_DIFFERENTIABLE: Final = NOT_BOOL._replace(
    label="a dtype other than Bool and UInt8", dtypes=NOT_BOOL.dtypes - {"uint8"}
)
define(
    "torch.gradient",
    "input * spacing dim edge_order",
    of=_spaced,
    needs={"input": _DIFFERENTIABLE},
    returns=results.floated,
    pieces=signals.gradients,
)
for _names, _is_cumulative in (
    ("torch.trapezoid torch.trapz", False),
    ("torch.cumulative_trapezoid", True),
):
    define(
        _names,
        "y x * dx dim",
        of=promoted("y x dx"),
        needs={"y": NOT_BOOL, "x": NOT_BOOL},
        returns=results.floated,
        shape=signals.integrated(is_cumulative=_is_cumulative),
    )
define(
    "torch.cdist",
    "x1 x2 ...",
    of=equal("x1 x2"),
    accepts=FLOAT,
    shape="x1: ... m features, x2: ... n features -> ... m n",
)
define("torch.pdist F.pdist", "input p", accepts=FLOAT, shape="input: n _ -> n*(n-1)//2")
define(
    "torch.pairwise_distance F.pairwise_distance",
    "x1 x2 p eps keepdim",
    of=promoted("x1 x2"),
    needs={"x1": NOT_BOOL, "x2": NOT_BOOL},
    returns=results.floated_real,
    shape=shapes.reduced_over("x1 x2", default=(-1,)),
)
define(
    "torch.cosine_similarity F.cosine_similarity",
    "x1 x2 dim eps",
    of=promoted("x1 x2", zero_dim_yields=False),
    accepts=FLOAT,
    shape=shapes.reduced_over("x1 x2", default=(1,)),
)
define("renorm", "input ...", accepts=FLOAT_OR_COMPLEX, takes_ranks={"input": from_rank(2)})
define(
    "torch.norm_except_dim",
    "v ...",
    accepts=FLOAT_OR_COMPLEX,
    returns=results.real,
    shape=shapes.unknown,
)
define(
    "cov corrcoef",
    "input * correction fweights aweights",
    of=promoted("input aweights"),
    accepts=NOT_BOOL,
    needs={"fweights": INT, "aweights": FLOAT},
    takes_ranks={"input": (0, 1, 2)},
    returns=results.floated,
    shape=signals.covariances,
)


@computed("torch.histogramdd", "input bins range weight density")
def _histogramdd(call: Arguments) -> Value:
    """Counts, and a tuple of bin edges, all of the input's Float dtype."""
    FLOAT.require(call, "input", call["input"])
    dtypes = equal("input bins weight").apply(call) & FLOAT.dtypes
    counts = signals.bins_of_each_axis(call)
    if counts is None:
        return Items((tensor(call, dtypes), Many(tensor(call, dtypes, (None,)), is_tuple=True)))
    edges = tuple(tensor(call, dtypes, (add(count, 1),)) for count in counts)
    return Items((tensor(call, dtypes, counts), Items(edges)))


define("torch.segment_reduce", "data ...", accepts=FLOAT, shape=shapes.same_rank)
