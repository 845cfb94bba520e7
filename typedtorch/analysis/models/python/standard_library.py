"""`math`, `random`, `functools`, `operator`, `typing` and the like."""

import math
from functools import partial

from typedtorch.analysis.interpreter import (
    annotations,
    attributes,
    calls,
    iteration,
    operators,
    subscripts,
)
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.interpreter.hints import TypeVariable
from typedtorch.analysis.models.python import dicts, numbers
from typedtorch.analysis.models.pytorch import torch_ops
from typedtorch.analysis.models.registry import CONSTANTS, model, passes_on, raw_model, returns
from typedtorch.analysis.values.atoms import (
    ANY_BOOL,
    ANY_FLOAT,
    ANY_INT,
    ANY_TEXT,
    FREE_BOOL,
    FREE_FLOAT,
    FREE_INT,
    NOTHING,
    Number,
    Repeated,
    Value,
    dim_of,
    number_of,
)
from typedtorch.analysis.values.containers import Dict, Entries, List, is_key
from typedtorch.analysis.values.joins import element_of, join, summarise
from typedtorch.analysis.values.objects import BoundMethod, Function, Instance, Native
from typedtorch.analysis.values.tensors import Tensor
from typedtorch.rules.sizes import fresh_symbol

CONSTANTS.update({f"math.{name}": getattr(math, name) for name in ("pi", "e", "tau", "inf", "nan")})
# Imports that are only for checkers are followed too, since annotations need their names.
CONSTANTS["typing.TYPE_CHECKING"] = ANY_BOOL


def _calculate(name: str, unknown: Number, frame: Frame, arguments: Arguments) -> Value:
    given = [numbers.as_number(each) for each in arguments.positional]
    for each in given:
        if type(each) is Tensor:
            torch_ops.check_method(frame, each, "__float__")
    known = numbers.apply_natively(getattr(math, name), *given) if not arguments.is_open else None
    if unknown is ANY_INT and len(given) == 1 and name != "isqrt" and dim_of(given[0]) is not None:
        return given[0]
    return numbers.like(unknown.kinds, *given) if known is None else known


for _names, _unknown in (
    ("sqrt exp log log2 log10 log1p sin cos tan tanh atan atan2 pow fabs erf hypot", ANY_FLOAT),
    ("acos asin sinh cosh expm1 radians degrees lgamma", ANY_FLOAT),
    ("ceil floor trunc gcd isqrt", ANY_INT),
    ("isnan isinf isfinite", FREE_BOOL),
):
    for _name in _names.split():
        raw_model("math", _name)(partial(_calculate, _name, _unknown))


@model("math", "modf")
def _split_number(frame: Frame, number: Value, /) -> Value:
    return numbers.apply_natively(math.modf, number) or (ANY_FLOAT, ANY_FLOAT)


@model("types", "MethodType")
def _bind_method(frame: Frame, function: Value, receiver: Value, /) -> Value:
    return BoundMethod(function, receiver)


@raw_model("random", "randint randrange")
def _draw_integer(frame: Frame, arguments: Arguments) -> Value:
    """As a symbol, it shows that a window from there has a known length."""
    low = arguments.get(0) if len(arguments.positional) > 1 else 0
    is_natural = type(low) is int and low >= 0
    return number_of(fresh_symbol(may_be_zero=True)) if is_natural else FREE_INT


@model("random", "choice")
def _choice(frame: Frame, seq: Value) -> Value:
    return subscripts.get_item(frame, seq, FREE_INT)


@model("random", "sample")
def _sample(frame: Frame, population: Value, k: Value) -> Value:
    element = element_of(frame.heap, iteration.items_of(frame, population))
    return List(frame.heap, () if element is NOTHING else Repeated(element, length=dim_of(k)))


@model("random", "choices")
def _choices(frame: Frame, population: Value, weights: Value = None, *, k: Value = 1) -> Value:
    return _sample(frame, population, k)


@model("random numpy.random", "shuffle")
def _shuffle(frame: Frame, sequence: Value, /) -> None:
    if isinstance(sequence, List):
        sequence.replace(frame.heap, summarise(frame.heap, sequence.items))


@raw_model("functools", "partial")
def _partial(frame: Frame, bound: Arguments) -> Value:
    if not bound.positional:
        return frame.call_unknown(bound)
    function, *first = bound.positional

    def run(frame: Frame, later: Arguments) -> Value:
        is_ordered = bound.more is NOTHING
        more = later.more if is_ordered else element_of(frame.heap, (*later, bound.more))
        positional = (*first, *(later.positional if is_ordered else ()))
        hides = bound.has_more_keywords or later.has_more_keywords
        kept = {} if later.has_more_keywords else bound.keywords
        return calls.call(
            frame, function, Arguments(positional, kept | later.keywords, more, hides)
        )

    return Native(run, holds=tuple(bound))


def transparent_decorator(frame: Frame, arguments: Arguments) -> Value:
    """One that leaves the function's behaviour as it is, used with or without options."""
    first = arguments.get(0)
    is_direct = len(arguments.positional) == 1 and calls.may_be_callable(first)
    return first if is_direct else Native(lambda frame, given: given.get(0))


@raw_model("functools", "update_wrapper")
def _update_wrapper(frame: Frame, arguments: Arguments) -> Value:
    """Registries go by the name that a wrapper takes over."""
    wrapper, wrapped = arguments.get(0, "wrapper"), arguments.get(1, "wrapped")
    if type(wrapper) is Function:
        name = attributes.find_attribute(frame, wrapped, "__name__")
        frame.heap.write(wrapper, "__name__", name if type(name) is str else ANY_TEXT)
    return wrapper


@raw_model("functools", "wraps")
def _wraps(frame: Frame, options: Arguments) -> Value:
    wrapped = options.get(0, "wrapped")
    return Native(lambda frame, given: _update_wrapper(frame, Arguments((given.get(0), wrapped))))


@raw_model("functools", "lru_cache cache")
def _cache(frame: Frame, options: Arguments) -> Value:
    function, results = options.get(0), Dict(frame.heap, Entries({}))
    if not calls.may_be_callable(function):
        return Native(_cache)

    def run(frame: Frame, given: Arguments) -> Value:
        key = given.positional, tuple(given.keywords.items())
        if given.is_open or not is_key(key) or not frame.run.is_reached:
            return calls.call(frame, function, given)
        if dicts.has_key(frame, results, key) is True:
            return results.entries.known[key]
        result = calls.call(frame, function, given)
        result = join(frame.heap, results.entries.known.get(key, NOTHING), result)
        dicts.set_item(frame, results, key, result)
        return result

    return Native(run, binds=True, holds=(function,))


@model("typing", "TypeVar")
def _type_variable(frame: Frame, name: Value, *options: Value, **settings: Value) -> Value:
    bounds = options or ((settings["bound"],) if "bound" in settings else ())
    return TypeVariable(str(name), bounds)


@model("typing", "cast")
def _cast(frame: Frame, hint: Value, value: Value, /) -> Value:
    return annotations.assume(frame, value, hint)


@raw_model("types.SimpleNamespace argparse.Namespace", "__init__")
def _initialise_namespace(frame: Frame, arguments: Arguments) -> Value:
    if type(instance := arguments.get(0)) is Instance:
        if arguments.is_open or len(arguments.positional) > 1:
            attributes.set_unknown_attribute(frame, instance, NOTHING)
        for name, value in arguments.keywords.items():
            attributes.store(frame, instance, name, value)
    return None


def _apply_operator(name: str, frame: Frame, arguments: Arguments) -> Value:
    if len(arguments.positional) != 2:
        return frame.call_unknown(arguments)
    return operators.binary(frame, name, arguments.get(0), arguments.get(1))


@model("operator", "itemgetter")
def _item_getter(frame: Frame, key: Value, /) -> Value:
    return Native(lambda frame, given: subscripts.get_item(frame, given.get(0), key))


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul"):
    raw_model("operator", _name)(partial(_apply_operator, _name))
passes_on("functools", "total_ordering")
passes_on("abc", "abstractmethod")
passes_on("typing", "final override overload no_type_check runtime_checkable assert_type")
returns("random", "random uniform gauss normalvariate betavariate expovariate", FREE_FLOAT)
returns("random", "getrandbits", FREE_INT)
returns("time", "time perf_counter monotonic process_time", FREE_FLOAT)
returns("random", "seed", None)
returns("warnings", "warn filterwarnings simplefilter", None)
