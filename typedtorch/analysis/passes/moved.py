"""Checks the modules of a project that uses a GPU as they are once they have been moved there."""

import ast
import os
import re
from functools import partial
from typing import Final

from typedtorch.analysis.findings.log import Log, place_of
from typedtorch.analysis.findings.report import Note
from typedtorch.analysis.interpreter import annotations, budgets, calls, imports
from typedtorch.analysis.interpreter.conditions import DEVICE_WORD
from typedtorch.analysis.interpreter.frames import Frame, Run
from typedtorch.analysis.interpreter.runs import perform
from typedtorch.analysis.models.registry import library
from typedtorch.analysis.passes.starting import Starter, constructor_of
from typedtorch.analysis.relevance import is_test_file, may_stay_on_cpu, trains
from typedtorch.analysis.values.atoms import Site, Unknown, Value
from typedtorch.analysis.values.devices import CHOSEN
from typedtorch.analysis.values.escape import children_of
from typedtorch.analysis.values.objects import Class, Function, Instance
from typedtorch.analysis.values.stand_ins import placed
from typedtorch.analysis.values.tensors import Tensor

_ENTRIES: Final = ("forward", "__call__")
_BATCH_PART: Final = re.compile(r"(?:att\w*_|src_|pad\w*_)?mask|targets?|labels?")
_CRITERION: Final = re.compile(r"Loss|Criterion")
_CALLED: Final = re.compile(r"(?<![\w.])([a-z_]\w*)\(")
_TEST_FOLDERS: Final = frozenset({"tests", "fixtures"})
# Such modules mostly run in a loader, on the CPU.
_DATA_STEP: Final = re.compile(r"(?i)transform(?!er)|augment|preproc|dataset")


def is_criterion(cls: Class) -> bool:
    """A loss is given what a module has computed, even if it is no module itself."""
    return "__call__" in cls.slots and _CRITERION.search(cls.name) is not None


def check(starter: Starter, cls: Class) -> None:
    constructor = constructor_of(cls)
    methods = [each for each in cls.slots.values() if type(each) is Function]
    if not _may_be_moved(starter, cls):
        return
    is_built_here = constructor is not None and constructor.node in starter.log.reached
    if is_built_here and trains(cls.code):
        return
    functions = [*methods, *_helpers_of(starter, cls)]
    if not any(may_stay_on_cpu(each.code.text_of_code(each.node) + "\n") for each in functions):
        return
    log, site = Log(is_detailed=False), Site(cls.code.file, (constructor or methods[0]).node)
    use = "is moved to a GPU" if cls.is_module else "is given tensors on a GPU"
    assumption = Note(place_of(site), f"when `{cls.name}` {use}")

    def start() -> Run:
        run = starter.start(budgets.CONTEXT_FREE_STEPS, follows_all=True, log=log)
        run.places_tensors, run.watcher, run.assumptions = True, None, [assumption]
        return run

    def use_gpu(method: Function, frame: Frame) -> None:
        frame.node, frame.is_given_tensors = site.node, True
        _use_defaults(frame)
        if cls.is_module:
            calls.call_with(frame, library("torch.nn.Module.cuda"), instance)
        for parameter in _batch_parameters(method):
            value = frame.scope.slots[parameter.arg]
            place = Site(cls.code.file, parameter)
            if type(value) is Unknown:
                frame.scope.slots[parameter.arg] = placed(frame.heap, value, CHOSEN, place)
            elif type(value) is Tensor:
                value.move(frame.heap, CHOSEN, place)

    instance = starter.build(start(), cls, constructor, _use_defaults)
    setting_up = "" if constructor is None else constructor.code.text_of_code(constructor.node)
    for method in methods:
        is_used_later = _applies_layer(method, instance) and f".{method.name}(" not in setting_up
        if method.name in _ENTRIES or is_used_later:
            starter.call(start(), method, instance, partial(use_gpu, method))
    starter.log.findings += [each for each in log.findings if each.code == "torch-device"]
    starter.log.faults += log.faults
    starter.log.dependencies |= log.dependencies


def _use_defaults(frame: Frame) -> None:
    """Whoever moves the module also gives it tensors, and the options that say where it is."""
    for name, value in frame.function.defaults.items() if frame.function else ():
        if type(value) is not Tensor and not DEVICE_WORD.search(name):
            frame.scope.slots[name] = value


def _helpers_of(starter: Starter, cls: Class) -> list[Function]:
    """The functions of the project that its `forward` calls by name."""
    if type(forward := cls.slots.get("forward")) is not Function:
        return []
    names = dict.fromkeys(_CALLED.findall(cls.code.text_of_code(forward.node)))
    frame = Frame(starter.start(budgets.CONTEXT_FREE_STEPS, follows_all=False), cls.code, cls.scope)
    found: list[Value] = []
    held = (starter.module.slots.get(name) for name in names)
    perform(frame, lambda: found.extend(imports.resolve(frame, each) for each in held))
    return [each for each in found if type(each) is Function and not each.code.is_installed]


def _may_be_moved(starter: Starter, cls: Class) -> bool:
    """A file outside any package belongs only to the programs that import it."""
    project, file = starter.importer.project, cls.code.file
    users = project.ambience if project.is_in_package(file) else project.ambience_around(file)
    *folders, name = file.split(os.sep)[-3:]
    is_for_tests = is_test_file(file) or not _TEST_FOLDERS.isdisjoint(folders)
    is_importable = name.partition(".")[0].isidentifier() or cls.code.mentions_cuda
    is_public = is_importable and not (cls.name.startswith("_") or is_for_tests)
    is_for_data = _DATA_STEP.search(os.sep.join([*file.split(os.sep)[-2:], cls.name])) is not None
    return (
        is_public and not is_for_data and users.moves_to_gpu and not project.ambience.may_set_device
    )


def _batch_parameters(method: Function) -> list[ast.arg]:
    """Those that a caller would move. Lengths and indices may well stay on the CPU."""
    given = annotations.parameters_of(method)[1:] if method.name in _ENTRIES else []
    return [*given[:1], *(each for each in given[1:] if _BATCH_PART.fullmatch(each.arg))]


def _applies_layer(method: Function, module: Instance) -> bool:
    """Other methods, such as those that set the weights, may run before it is moved."""
    text = method.code.text_of_code(method.node)
    is_computing = any(f"self.{name}(" in text for name, _ in children_of(module))
    return is_computing and not method.name.startswith("_")
