"""The table of models, by the dotted name of what each one stands for."""

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from inspect import CO_VARARGS, CO_VARKEYWORDS
from typing import Final, TypeAlias, TypeVar

from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.values.atoms import Library, Value

Model: TypeAlias = Callable[[Frame, Arguments], Value]
_Handler = TypeVar("_Handler", bound=Callable[..., Value])

MODELS: Final[dict[str, Model]] = {}
CONSTANTS: Final[dict[str, Value]] = {}
# The methods that are properties or class methods.
DESCRIPTORS: Final[dict[str, str]] = {}

# Libraries export one thing under several names.
_SYNONYMS: Final = tuple(
    (re.compile(pattern), canonical)
    for pattern, canonical in (
        (r"typedtorch\b", "torch"),
        (r"torch\.(runtime\.markers|_typedtorch)\b", "torch"),
        (r"typing_extensions\b", "typing"),
        (r"transformers(\.[a-z_\d]+)+\.(?=[A-Z]|default_data)", "transformers."),
        (r"omegaconf\.(omegaconf|dictconfig)\.", "omegaconf."),
        (r"torchtext\.legacy\b", "torchtext"),
        (r"torch\.functional\.F\b", "torch.nn.functional"),
        (r"torch\.nn\.(modules|parallel|parameter)(\.[a-z_]+)?\.(?=_?[A-Z])", "torch.nn."),
        (r"(torch\.(utils\.data|distributions|autograd|amp))\.[a-z_]+\.(?=[A-Z])", r"\1."),
        (r"torch\.utils\.data\.(dataset|dataloader|_utils\.collate)\.", "torch.utils.data."),
        (r"torchvision\.transforms\.transforms\b", "torchvision.transforms"),
        (r"pytorch_lightning\b|lightning\.pytorch\b", "lightning"),
        (r"torch\.func\.vmap", "torch.vmap"),
        (r"tqdm\.(auto|notebook|autonotebook|std)\b", "tqdm"),
    )
)
_LIBRARIES: Final[dict[str, Library]] = {}
# The models of these packages are imported only for a program that uses them.
_ON_FIRST_USE: Final = {
    "transformers": "frameworks.huggingface",
    "torchtext": "frameworks.torchtext",
    "hydra": "settings.hydra",
}


@cache
def library(name: str) -> Library:
    if models := _ON_FIRST_USE.get(name.partition(".")[0]):
        import_module(f"{__package__}.{models}")
    for pattern, canonical in _SYNONYMS:
        if match := pattern.match(name):
            name = match.expand(canonical) + name[match.end() :]
    return _LIBRARIES.setdefault(name, Library(name))


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def names_in(prefix: str, names: str) -> list[str]:
    """Each word of `names` under each word of `prefix`."""
    return [f"{owner}.{name}" for owner in prefix.split() for name in names.split()]


def raw_model(prefix: str, names: str, kind: str = "") -> Callable[[Model], Model]:
    """Registers a function of the frame and the arguments. `kind` names a descriptor."""

    def register(handler: Model) -> Model:
        for name in names_in(prefix, names):
            MODELS[name] = handler
            if kind:
                DESCRIPTORS[name] = kind
        return handler

    return register


def model(
    prefix: str, names: str, on: type = object, kind: str = ""
) -> Callable[[_Handler], _Handler]:
    """Registers a function that takes the frame and then the arguments as the original does.

    A call that does not fit, or whose first argument is no instance of `on`, is an unknown call.
    """

    def register(handler: _Handler) -> _Handler:
        fits = _fit_test(handler)

        def run(frame: Frame, arguments: Arguments) -> Value:
            given = arguments.positional
            if not fits(arguments) or not isinstance(given[0] if given else None, on):
                return frame.call_unknown(arguments)
            return handler(frame, *given, **arguments.keywords)

        raw_model(prefix, names, kind)(run)
        return handler

    return register


def returns(prefix: str, names: str, result: Value) -> None:
    """Registers functions that change nothing and always give the same."""
    raw_model(prefix, names)(lambda frame, arguments: result)


def passes_on(prefix: str, names: str, keyword: str = "") -> None:
    """Registers functions that give back their first argument."""
    raw_model(prefix, names)(lambda frame, given: given.get(0, keyword, frame.unknown()))


def _fit_test(handler: Callable[..., Value]) -> Callable[[Arguments], bool]:
    code = handler.__code__
    positional = code.co_varnames[1 : code.co_argcount]
    end = code.co_argcount + code.co_kwonlyargcount
    named = code.co_varnames[max(code.co_posonlyargcount, 1) : end]
    required = positional[: len(positional) - len(handler.__defaults__ or ())]

    def fits(arguments: Arguments) -> bool:
        count, keywords = len(arguments.positional), arguments.keywords
        if arguments.is_open or (count > len(positional) and not code.co_flags & CO_VARARGS):
            return False
        for name in keywords:
            is_taken = name in named or (code.co_flags & CO_VARKEYWORDS and name not in positional)
            if not is_taken or name == "frame" or name in positional[:count]:
                return False
        return all(name in keywords for name in required[count:])

    return fits
