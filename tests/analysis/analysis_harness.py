"""Runs a program with real torch, analyses it, and lists where the two disagree.

A file of programs has a header, which all of them share, and then one program after each `# %%`.
Comments at the ends of lines say what is expected:

- `# raises`: the line raises. The run goes on with the next statement of the top level.
- `# unsized`: the dtype and rank must be known, but not every size.
- `# inexact`: what is known must only be true.
"""

import ast
import importlib.util
import re
import subprocess
import sys
import traceback
import types
import warnings
from collections import defaultdict
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from typedtorch.analysis.analyzer import Analyzer
from typedtorch.analysis.project.project import Project
from typedtorch.settings import Settings

HERE = Path(__file__).parent


class Run(NamedTuple):
    """The dtypes and shapes that each name was given, by line, and the error of each line."""

    tensors: dict[tuple[int, str], set[tuple[str, tuple[int, ...]]]]
    errors: dict[int, str]


def programs_in(folder):
    """Each program by its name. Blank lines keep the line numbers of the file."""
    programs = {}
    for path in sorted((HERE / folder).glob("*.py")):
        text = path.read_text()
        header, *parts = re.split(r"^(?=# %% )", text, flags=re.MULTILINE)
        skipped = 0
        for part in parts:
            title = part.partition("\n")[0].removeprefix("# %% ")
            programs[f"{path.stem}: {title}"] = header + "\n" * skipped + part
            skipped += part.count("\n")
    return programs


def write(folder, text):
    path = folder / "main.py"
    path.write_text(text)
    return path


def analyze(path):
    """The file's report, as one of a project that holds all the files in its folder."""
    project = Project(sorted(map(str, path.parent.rglob("*.py"))), Settings())
    return Analyzer(project, observe=True).analyze(str(path))


def errors_in(report):
    return [finding for finding in report.findings if finding.code != "torch-lossy"]


def marked(text, mark):
    return {number for number, line in enumerate(text.splitlines(), 1) if f"  # {mark}" in line}


class _Recording(ast.NodeTransformer):
    def visit_Assign(self, node):
        targets = getattr(node, "targets", None) or [node.target] * (node.value is not None)
        names = [
            each.id
            for target in targets
            for each in ast.walk(target)
            if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
        ]
        calls = (ast.parse(f"__record__({node.lineno}, {name!r}, {name})") for name in names)
        return [node, *(ast.increment_lineno(call.body[0], node.lineno - 1) for call in calls)]

    visit_AnnAssign = visit_Assign


@contextmanager
def _isolated(script, folder):
    import torch

    with (
        mock.patch.object(sys, "path", [str(folder), *sys.path]),
        mock.patch.object(sys, "argv", ["main.py"]),
        # Loading torch's compiler, as other tests do, switches this off for the whole process.
        mock.patch.object(torch.distributions.Distribution, "_validate_args", True),
        warnings.catch_warnings(),
        torch.random.fork_rng(devices=[]),
    ):
        warnings.simplefilter("ignore")
        torch.manual_seed(0)
        outer, sys.modules["__main__"] = sys.modules["__main__"], script
        try:
            yield
        finally:
            torch.set_default_dtype(torch.float32)
            sys.modules["__main__"] = outer
            for path in folder.rglob("*.py"):
                parts = path.relative_to(folder).with_suffix("").parts
                sys.modules.pop(".".join(parts).removesuffix(".__init__"), None)


def run(path, **variables):
    """`variables` are set before the program starts, and so are unknown to the analysis."""
    import torch

    result = Run(defaultdict(set), {})

    def record(line, name, value):
        if isinstance(value, torch.Tensor):
            dtype = str(value.dtype).removeprefix("torch.")
            result.tensors[line, name].add((dtype, tuple(value.shape)))

    script = types.ModuleType("__main__")
    vars(script).update(variables, __record__=record, __file__=str(path))
    with _isolated(script, path.parent):
        for statement in ast.parse(path.read_text()).body:
            code = compile(_Recording().visit(ast.Module([statement], [])), str(path), "exec")
            try:
                exec(code, vars(script))
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                line = [frame.lineno for frame in frames if frame.filename == str(path)][-1]
                result.errors[line] = f"{type(error).__name__}: {error}"
    return result


def run_with_gpu(path, **variables):
    from benchmarks.real_programs.emulated_gpu import real_or_emulated_gpu

    with real_or_emulated_gpu():
        return run(path, **variables)


@cache
def mend_torchvision():
    """Its compiled ops do not load beside every build of torch, and no test needs one."""
    import torch

    if importlib.util.find_spec("torchvision") is None:
        return
    if subprocess.run([sys.executable, "-c", "import torchvision"], capture_output=True).returncode:
        for op in ("nms", "qnms"):
            torch.library.define(f"torchvision::{op}", "(Tensor a, Tensor b, float c) -> Tensor")


def admits(observation, dtype, shape):
    if observation.dtypes is not None and dtype not in observation.dtypes:
        return False
    sizes = ("...",) if observation.shape is None else observation.shape
    is_open = sizes[:1] == ("...",)
    sizes = sizes[is_open:]
    if len(sizes) > len(shape) or (len(sizes) < len(shape) and not is_open):
        return False
    symbols = {}
    return all(
        size is None or real == (symbols.setdefault(size, real) if isinstance(size, str) else size)
        for size, real in zip(sizes[::-1], shape[::-1], strict=False)
    )


def is_exact(observation, dtype, shape, needs_sizes=True):
    known = observation.shape
    has_rank = known is not None and "..." not in known and len(known) == len(shape)
    return observation.dtypes == (dtype,) and (known == shape if needs_sizes else has_rank)


def _by_place(report, path):
    found = defaultdict(list)
    for observation in report.observations:
        if observation.file == str(path):
            found[observation.line, observation.name].append(observation)
    return found


def _spell(observations):
    return [(each.dtypes, each.shape) for each in observations] or "nothing"


def _lines_of(finding, path):
    place = next((each for each in finding.chain if each.file == str(path)), finding.chain[0])
    return range(place.line, place.end_line + 1)


def untruths(path, report, *runs):
    """Faults, wrong facts and false alarms. A line may raise in any of the runs."""
    found = [f"fault: {fault.text}" for fault in report.faults]
    observed = _by_place(report, path)
    for real in runs:
        for (line, name), tensors in real.tensors.items():
            # What holds for any caller, and what real runs found, are two claims.
            for is_reached in (True, False):
                claims = [each for each in observed[line, name] if each.is_reached is is_reached]
                for tensor in sorted(tensors) if claims else ():
                    if not any(admits(claim, *tensor) for claim in claims):
                        found.append(f"{line}: wrong: {name} is {tensor}, not {_spell(claims)}")
    raising = {line for real in runs for line in real.errors}
    for finding in errors_in(report):
        if raising.isdisjoint(lines := _lines_of(finding, path)):
            found.append(f"{lines.start}: false alarm: {finding.message}")
    return list(dict.fromkeys(found))


def omissions(path, report, real):
    """Tensors that are not known exactly, and errors that are not reported."""
    text, observed, found = path.read_text(), _by_place(report, path), []
    inexact, unsized = marked(text, "inexact"), marked(text, "unsized")
    for (line, name), tensors in real.tensors.items():
        claims = [each for each in observed[line, name] if each.is_reached]
        for tensor in sorted(tensors) if line not in inexact else ():
            if not any(is_exact(claim, *tensor, line not in unsized) for claim in claims):
                found.append(f"{line}: inexact: {name} is {tensor}, known as {_spell(claims)}")
    reported = {line for finding in errors_in(report) for line in _lines_of(finding, path)}
    found += (f"{line}: missed: {real.errors[line]}" for line in real.errors.keys() - reported)
    return found


def surprises(path, real):
    """Where the program itself does not behave as its comments say."""
    lines = marked(path.read_text(), "raises") ^ real.errors.keys()
    return [f"{line}: really: {real.errors.get(line, 'no error')}" for line in sorted(lines)]
