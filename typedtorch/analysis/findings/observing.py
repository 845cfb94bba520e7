"""Records what is known of the tensor in each assignment, for `show` and for the summary."""

import ast

from typedtorch.analysis.findings.log import place_of
from typedtorch.analysis.findings.report import Note, Observation
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.values.atoms import Site, Union, Unknown, Value
from typedtorch.analysis.values.devices import CHOSEN
from typedtorch.analysis.values.tensors import Tensor, as_filled
from typedtorch.rules.promotion import worth_telling
from typedtorch.rules.sizes import ANY_SHAPE, Dim, Shape


def observe(frame: Frame, line: int, name: str, value: Value) -> None:
    if type(value) is Tensor:
        if not (value.is_presumed or frame.code.is_installed):
            frame.run.log.observations[observation_of(frame, line, name, value)] = None
        if value.if_filled is not None:
            observe(frame, line, name, as_filled(frame.heap, value))
    elif type(value) is Union:
        for member in value.members:
            observe(frame, line, name, member)
    elif type(value) is Unknown and frame.run.log.is_detailed:
        loss, run = _loss(value.cause), frame.run
        unknown = Observation(
            frame.code.file, line, name, None, None, None, run.is_reached, loss, False
        )
        run.log.observations[unknown] = None


def observation_of(frame: Frame, line: int, name: str, tensor: Tensor) -> Observation:
    run, facts = frame.run, tensor.facts
    dtypes = tuple(sorted(known)) if (known := worth_telling(facts.dtypes)) else None
    shape = _spell(facts.shape) if run.log.is_detailed else None
    device = tensor.device.name if run.log.is_detailed and tensor.device is not CHOSEN else None
    loss = _loss(tensor.dtype_site) if run.log.is_detailed and dtypes is None else None
    return Observation(frame.code.file, line, name, dtypes, shape, device, run.is_reached, loss)


def _spell(shape: Shape) -> tuple[int | str | None, ...] | None:
    """Within one shape, one name must not stand for two symbols."""
    if shape == ANY_SHAPE:
        return None
    meanings: dict[str, Dim] = {}
    spelled: list[int | str | None] = []
    for size in shape:
        if size is ... or size is None or isinstance(size, int):
            spelled.append("..." if size is ... else size)
        else:
            name = str(size)
            spelled.append(name if name and meanings.setdefault(name, size) == size else None)
    return tuple(spelled)


def _loss(cause: Site | None) -> Note | None:
    if cause is None:
        return None
    if isinstance(cause.node, ast.arg):
        name = cause.node.arg
        text = f"no caller tells what `{name}` is; annotate it, as in `{name}: Tensor[Float]`"
    else:
        text = "this gives an unknown value; state it, as in `expect(value, Tensor[Float])`"
    return Note(place_of(cause), text)
