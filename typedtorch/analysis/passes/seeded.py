"""Builds a module class that no run has built with its defaults, and calls it on unknown input."""

from typing import Final

from typedtorch.analysis.findings.log import place_of
from typedtorch.analysis.findings.report import Note
from typedtorch.analysis.interpreter import budgets
from typedtorch.analysis.interpreter.frames import Frame, Run
from typedtorch.analysis.passes.starting import Starter, constructor_of
from typedtorch.analysis.values.atoms import Site, Value, is_constant
from typedtorch.analysis.values.containers import Dict, Entries
from typedtorch.analysis.values.objects import Class, Function

_MOST_DEFAULTS_NAMED: Final = 6


def check(starter: Starter, cls: Class) -> None:
    constructor, forward = constructor_of(cls), cls.slots.get("forward")
    if constructor is None or constructor.node in starter.log.reached or starter.steps_left <= 0:
        return
    if not isinstance(forward, Function) or constructor.owner is not cls:
        return
    lines = cls.code.text_of_code(constructor.node).count("\n")
    if lines > budgets.LIBRARY_SEEDED_LINES and not starter.importer.follows_all:
        return
    defaults = constructor.defaults
    if not any(map(_is_size, defaults.values())):
        return
    named = [f"`{name}={value!r}`" for name, value in defaults.items() if _is_size(value)]
    listed = f", such as {', '.join(named[::-1][:_MOST_DEFAULTS_NAMED])}" if named else ""
    site = Site(cls.code.file, constructor.node)
    assumption = Note(place_of(site), f"when `{cls.name}` is built with its defaults{listed}")

    def use_defaults(frame: Frame) -> None:
        frame.scope.slots.update(defaults)
        if rest := constructor.node.args.kwarg:
            frame.scope.slots[rest.arg] = Dict(frame.heap, Entries({}))

    run = _start_seeded(starter, assumption)
    instance = starter.build(run, cls, constructor, use_defaults)
    starter.steps_left -= run.steps
    if not run.is_exhausted:
        run = _start_seeded(starter, assumption)
        starter.call(run, forward, instance)
        starter.steps_left -= run.steps


def _start_seeded(starter: Starter, assumption: Note) -> Run:
    run = starter.start(min(budgets.SEEDED_STEPS, starter.steps_left), follows_all=True)
    run.assumptions.append(assumption)
    run.limit = 0 if starter.importer.follows_all else budgets.LIBRARY_SEEDED_STEPS
    return run


def _is_size(value: Value) -> bool:
    return type(value) is int or (type(value) is tuple and all(map(is_constant, value)))
