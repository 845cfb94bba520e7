"""Turns a failing op into a finding, unless it may never be reached or is expected to fail."""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Final

from typedtorch.analysis.findings.log import place_of
from typedtorch.analysis.findings.report import Finding, Note, Place
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.values.atoms import Site
from typedtorch.analysis.values.tensors import Array, Tensor, is_quotient
from typedtorch.rules.problems import name_dtypes
from typedtorch.rules.sizes import ANY_SHAPE, name_shape

_MOST_ORIGINS: Final = 2
_NEEDS_FLOATS: Final = re.compile(r"`(?:nn\.|binary_cross_entropy)\w*` needs Float")


def report(
    frame: Frame,
    code: str,
    message: str,
    operands: Iterable[Tensor | Array] = (),
    notes: Iterable[Note] = (),
    is_about_dtype: bool | None = None,
    is_mix: bool = False,
) -> None:
    """Notes say where the `operands` got their dtypes or shapes, by default as the code suits.

    If it `is_mix` of devices, it holds under any guess that is not about devices.
    """
    run, operands = frame.run, list(operands)
    if code != "torch-lossy":
        run.failures += 1
        run.hazards += 1
    if (
        run.catchers
        or (run.is_guessing and not is_mix and not _indexes_by_quotient(message, operands))
        or (run.is_guessing_devices and code == "torch-device")
    ):
        return
    if code == "torch-dtype" and _rests_on_hint(message, operands):
        return
    if code == "torch-rank" and any(_is_from_hinted_list(frame, each) for each in operands):
        return
    chain = chain_of(frame)
    if is_about_dtype is None:
        is_about_dtype = code in ("torch-dtype", "torch-lossy")
    origins = _dtype_origins(operands, message) if is_about_dtype else _shape_origins(operands)
    lines = {(note.place[:2], note.text): note for note in origins}
    elsewhere = (note for (line, _), note in lines.items() if line != chain[0][:2])
    said = (*islice(elsewhere, _MOST_ORIGINS), *notes, *run.assumptions)
    run.log.findings.append(Finding(code, message, chain, said))


def chain_of(frame: Frame) -> tuple[Place, ...]:
    return (place_of(frame.site), *(chain_of(frame.caller) if frame.caller else ()))


def _indexes_by_quotient(message: str, operands: list[Tensor | Array]) -> bool:
    """No caller can make a quotient an integer, so no guess about callers hides this mistake."""
    blamed = (each for each in operands if any(_blamed((each,), message)))
    return "indices" in message and any(map(is_quotient, blamed))


def _rests_on_hint(message: str, operands: list[Tensor | Array]) -> bool:
    """Floats that go straight into a layer or a loss are often hinted as a `LongTensor`."""
    hints = (getattr(site.node, "annotation", None) for site, _ in _blamed(operands, message))
    is_layer = "weight" in message or _NEEDS_FLOATS.match(message) is not None
    return is_layer and any(hint and "LongTensor" in ast.unparse(hint) for hint in hints)


def _is_from_hinted_list(frame: Frame, operand: Tensor | Array) -> bool:
    """A list of pairs is often hinted as `List[int]`."""
    site = getattr(operand, "shape_site", None)
    if frame.depth or frame.function is None or site is None:
        return False
    match site.node:
        case ast.Call(ast.Attribute(_, "tensor" | "as_tensor" | "new_tensor"), [data, *_]):
            if type(data) is ast.Attribute:
                return operand.facts.shape == (None,) and not frame.run.is_reached
            hinted = (each.arg for each in frame.function.node.args.args if each.annotation)
            return type(data) is ast.Name and data.id in hinted
    return False


def _blamed(operands: Iterable[Tensor | Array], message: str) -> Iterator[tuple[Site, str]]:
    """Where each dtype that the message complains of was decided, and its name."""
    complaint = message.partition(", but ")[2] or message
    for tensor in operands:
        dtypes, site = (tensor.if_filled or tensor.facts).dtypes, tensor.dtype_site
        if dtypes and site and (name := name_dtypes(dtypes)) in complaint:
            yield site, name


def _dtype_origins(operands: Iterable[Tensor | Array], message: str) -> Iterator[Note]:
    for site, name in _blamed(operands, message):
        yield Note(place_of(site), f"the dtype {name} comes from here")


def _shape_origins(operands: Iterable[Tensor | Array]) -> Iterator[Note]:
    for tensor in operands:
        shape, site = tensor.facts.shape, getattr(tensor, "shape_site", None)
        if shape != ANY_SHAPE and site:
            yield Note(place_of(site), f"the shape {name_shape(shape)} comes from here")
