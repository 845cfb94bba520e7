"""The program's own models that derive from those of transformers."""

from typedtorch.analysis.interpreter import calls
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.registry import raw_model
from typedtorch.analysis.values.atoms import UNKNOWN, Value


@raw_model("transformers.<subclass>", "from_pretrained")
def _load(frame: Frame, arguments: Arguments) -> Value:
    """The checkpoint decides the config, and the dtype and place of the weights."""
    given = Arguments((UNKNOWN, *arguments.positional[2:]), {}, arguments.more, True)
    module = calls.call(frame, arguments.get(0), given)
    frame.escape((module, *arguments.rest()))
    return module
