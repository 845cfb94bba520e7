"""What calls a program's functions or loads its modules by name."""

import ast
from typing import TypeGuard

from typedtorch.analysis.interpreter import attributes, calls, expressions, imports, iteration
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.registry import model, raw_model
from typedtorch.analysis.values.atoms import FREE_INT, Value


@raw_model("torch.multiprocessing", "spawn start_processes")
def _spawn(frame: Frame, arguments: Arguments) -> Value:
    """Each process gets its rank before the other arguments."""
    given = iteration.items_of(frame, arguments.get(1, "args", ()))
    if not isinstance(given, tuple):
        return frame.call_unknown(arguments)
    calls.call_with(frame, arguments.get(0, "fn"), FREE_INT, *given)
    return frame.call_unknown(arguments)


@model("importlib", "import_module")
def _import_module(frame: Frame, name: Value) -> Value:
    frame.run.hazards += 1
    return imports.import_by_name(frame, name) if is_dotted_name(name) else frame.unknown()


@model("builtins", "eval")
def _evaluate(frame: Frame, source: Value, /) -> Value:
    """Only a dotted name is looked up, as in `eval(args.model)(...)`."""
    if not is_dotted_name(source):
        return frame.unknown()
    first, *names = source.split(".")
    name = ast.copy_location(ast.Name(first, ast.Load()), frame.node)
    value = expressions.look_up_name(frame, name)
    for attribute in names:
        value = attributes.get_attribute(frame, value, attribute)
    return value


def is_dotted_name(value: Value) -> TypeGuard[str]:
    return type(value) is str and all(map(str.isidentifier, value.split(".")))
