"""Runs a program on real torch, in a fork so that torch is imported only once."""

import ast
import json
import os
import random
import runpy
import signal
import sys
import traceback
from collections import defaultdict
from contextlib import nullcontext, redirect_stderr, redirect_stdout
from dataclasses import asdict, dataclass, field
from importlib import import_module
from pathlib import Path
from types import FrameType
from typing import Any, Final, TypeAlias
from unittest.mock import MagicMock

from .sources import DRIVER, Edit, Editor, Sources, apply_edit, write_files

Observation: TypeAlias = tuple[str, list[int], str]  # dtype, shape and device

_SECONDS: Final = 30
_SECONDS_TRACED: Final = 120


@dataclass(frozen=True)
class Outcome:
    error: str = ""  # empty if the program ran to its end
    raised: str = ""  # the last "file:line" of the program in the traceback
    seen: dict[str, list[Observation]] = field(default_factory=dict)  # by "file:line:name"
    lines: dict[str, list[int]] = field(default_factory=dict)  # executed, by file


def execute(sources: Sources, folder: Path, *, trace: bool = False) -> Outcome:
    """Runs the driver. With `trace`, it notes the executed lines and the assigned tensors."""
    import_module("torch._dynamo")  # optimizers import it, which takes seconds in every fork
    files = sources.files
    if trace:
        files = {file: _with_recording(file, source) for file, source in files.items()}
    write_files(folder, files)

    reader, writer = os.pipe()
    child = os.fork()
    if not child:
        try:
            with open(writer, "w") as pipe:
                json.dump(asdict(_run_driver(sources, folder, trace)), pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        answer = pipe.read()
    os.waitpid(child, 0)
    return Outcome(**json.loads(answer)) if answer else Outcome("it hung, crashed or exited")


def _with_recording(file: str, source: bytes) -> bytes:
    """Follows each `name = value` with a call of `__record__`. Drivers are not measured."""
    if file == DRIVER:
        return source
    editor = Editor(source)
    edit: Edit = []
    for node in editor.nodes:
        match node:
            case ast.Assign([ast.Name(name), *_]):
                edit += editor.append(node, f"; __record__('{file}:{node.lineno}:{name}', {name})")
    return apply_edit(source, edit)


def _run_driver(sources: Sources, folder: Path, trace: bool) -> Outcome:
    """Takes over this process."""
    import numpy
    import torch

    from .emulated_gpu import real_or_emulated_gpu

    prefix = f"{folder}/"
    seen: defaultdict[str, set[tuple[str, tuple[int, ...], str]]] = defaultdict(set)
    lines: defaultdict[str, set[int]] = defaultdict(set)

    def record(site: str, value: object) -> None:
        if isinstance(value, torch.Tensor):
            dtype = str(value.dtype).removeprefix("torch.")
            seen[site].add((dtype, tuple(value.shape), value.device.type))

    def note_line(frame: FrameType, event: str, argument: object) -> Any:
        if not frame.f_code.co_filename.startswith(prefix):
            return None
        lines[frame.f_code.co_filename.removeprefix(prefix)].add(frame.f_lineno)
        return note_line

    signal.alarm(_SECONDS_TRACED if trace else _SECONDS)
    os.chdir(folder)
    sys.path[:0] = map(str, [folder, *sources.dependencies])
    sys.modules.update({module: MagicMock() for module in sources.absent})
    vars(import_module("builtins"))["__record__"] = record
    torch.set_num_threads(1)
    random.seed(0)
    numpy.random.seed(0)
    torch.manual_seed(0)
    sys.settrace(note_line if trace else None)
    try:
        with (
            open(os.devnull, "w") as silence,
            redirect_stdout(silence),
            redirect_stderr(silence),
            real_or_emulated_gpu() if sources.has_gpu else nullcontext(),
        ):
            runpy.run_path(prefix + DRIVER, run_name="__main__")
    except Exception as error:
        places = [
            f"{frame.filename.removeprefix(prefix)}:{frame.lineno}"
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename.startswith(prefix)
        ]
        summary = f"{type(error).__name__}: {error}".split("\n")[0][:140]
        return Outcome(summary, places[-1] if places else DRIVER)
    return Outcome(
        seen={
            site: [(dtype, list(shape), device) for dtype, shape, device in sorted(observations)]
            for site, observations in seen.items()
        },
        lines={file: sorted(numbers) for file, numbers in lines.items()},
    )
