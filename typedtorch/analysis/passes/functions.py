"""Checks each function of a file: as an entry point, or with only its annotations known."""

import ast
from functools import partial

from typedtorch.analysis.facts.trials import trials_of
from typedtorch.analysis.facts.watching import FactWatcher
from typedtorch.analysis.findings.log import Log
from typedtorch.analysis.interpreter import annotations, budgets, hints
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.interpreter.imports import Importer, Module
from typedtorch.analysis.passes import moved, seeded
from typedtorch.analysis.passes.starting import Starter, is_module_instance
from typedtorch.analysis.relevance import (
    TensorWords,
    is_test,
    names_gpu,
    sets_up_run,
)
from typedtorch.analysis.values.atoms import (
    NOTHING,
    Subscripted,
    Value,
)
from typedtorch.analysis.values.devices import is_gpu
from typedtorch.analysis.values.objects import Class, Function
from typedtorch.analysis.values.tensors import FACTS, Tensor
from typedtorch.dtypes import MARKERS
from typedtorch.rules.values import TensorValue


class Passes:
    def __init__(self, importer: Importer, module: Module, log: Log) -> None:
        self._starter = Starter(importer, module, log)
        self._importer, self._module, self._log = importer, module, log
        held = (name for name, value in module.slots.items() if _may_give_tensors(value))
        self._words = TensorWords(module.code, held)
        self._gpu_names = [name for name, value in module.slots.items() if is_gpu(value)]

    def check(self, defined: list[Value], done: set[ast.AST]) -> None:
        """Checks the functions in `defined` that are not in `done`, and those nested in them."""
        pending = [each for each in defined if isinstance(each, Function)]
        for function in pending:
            if function.code is self._module.code and function.node not in done:
                done.add(function.node)
                pending += (each for each in self._check(function) if isinstance(each, Function))
        for cls in dict.fromkeys(each.owner for each in pending if each.is_method):
            if cls is None or cls.code is not self._module.code:
                continue
            if cls.is_module:
                seeded.check(self._starter, cls)
            if cls.is_module or moved.is_criterion(cls):
                moved.check(self._starter, cls)

    def _check(self, function: Function) -> list[Value]:
        """Gives the functions that it defines."""
        if not self._importer.follows_all and not self._words.occur_in(function):
            return []
        if _is_compiled_by_numba(function):
            return []
        receiver = NOTHING
        if function.is_method and function.owner is not None:
            receiver = self._starter.receiver(function, function.owner)
            if function.name == "__init__":
                return []
        if (
            _is_entry_point(function)
            and self._starter.steps_left > 0
            and not self._has_run(function)
        ):
            return self._run_in_full(function, receiver, is_entry=True)
        if self._starter.steps_left > 0 and self._is_unreached_driver(function):
            self._run_in_full(function, receiver, is_entry=False)
        run = self._starter.start(budgets.CONTEXT_FREE_STEPS, follows_all=False)
        run.places_tensors = names_gpu(function, self._gpu_names)
        self._starter.call(run, function, receiver)
        if "return" in self._log.promises.get(function.node, ()):
            self._check_result_by_dtype(function, receiver)
        if isinstance(run.watcher, FactWatcher):
            self._try_dtypes(function, receiver)
        return run.defined

    def _run_in_full(self, function: Function, receiver: Value, is_entry: bool) -> list[Value]:
        budget = min(budgets.ENTRY_FUNCTION_STEPS, self._starter.steps_left)
        run = self._starter.start(budget, follows_all=True, is_entry=is_entry)
        run.is_reached = True
        # A caller or a decorator may have switched gradients off.
        is_bare = is_entry and not getattr(function.node, "decorator_list", None)
        run.tracks_gradients = (is_bare and function.node not in self._log.reached) or None
        self._starter.call(run, function, receiver)
        self._starter.steps_left -= run.steps
        return run.defined

    def _has_run(self, function: Function) -> bool:
        """Training once more would find nothing new, but only such a run gives it types."""
        code, ambience = function.code, self._importer.project.ambience
        needs_types = code.uses_typedtorch or ambience.may_promise or "_type(" in code.text
        return function.node in self._log.reached and sets_up_run(function) and not needs_types

    def _is_unreached_driver(self, function: Function) -> bool:
        """Such as `main(config)`, which a launcher or another flag would call."""
        if not self._importer.follows_all or function.node in self._log.reached:
            return False
        return function.scope.parent is None and not function.is_method and sets_up_run(function)

    def _check_result_by_dtype(self, function: Function, receiver: Value) -> None:
        """A function that takes any float must keep its promise for each, so two are tried."""
        for choice in (0, 1):
            log = Log(is_detailed=False)
            run = self._starter.start(budgets.CONTEXT_FREE_STEPS, follows_all=False, log=log)
            run.watcher = None
            self._starter.call(run, function, receiver, partial(_pick_dtypes, choice=choice))
            known = {each.chain for each in self._log.findings}
            broken = (each for each in log.findings if each.code == "return-value")
            self._log.findings += [each for each in broken if each.chain not in known]

    def _try_dtypes(self, function: Function, receiver: Value) -> None:
        for trial in trials_of(self._log.promises.get(function.node, {})):
            log = Log(is_detailed=False)
            run = self._starter.start(budgets.CONTEXT_FREE_STEPS, follows_all=False, log=log)
            self._starter.call(run, function, receiver, trial.prepare)
            self._log.watched[trial, tuple(log.watched)] = None


def _is_entry_point(function: Function) -> bool:
    """A function that needs no arguments, such as `main`, or a test."""
    signature = function.node.args
    takes_any = annotations.parameters_of(function) or signature.vararg or signature.kwarg
    return function.scope.parent is None and (is_test(function) or not takes_any)


def _is_compiled_by_numba(function: Function) -> bool:
    """It takes arrays, whatever its hints say."""
    decorators = getattr(function.node, "decorator_list", ())
    return any(ast.unparse(each).startswith(("numba.", "njit")) for each in decorators)


def _may_give_tensors(value: Value) -> bool:
    return (
        isinstance(value, Tensor | Subscripted)
        or is_module_instance(value)
        or (type(value) is Class and value.is_module)
    )


def _pick_dtypes(frame: Frame, choice: int) -> None:
    """Gives each parameter that admits several dtypes just one of them."""
    assert frame.function is not None
    for name, hint in annotations.promises_of(frame, frame.function).items():
        promise, tensor = hints.promise_of(hint), frame.scope.slots.get(name)
        if promise and promise.dtypes and len(promise.dtypes) > 1 and type(tensor) is Tensor:
            picked = frozenset({[each for each in MARKERS if each in promise.dtypes][choice]})
            tensor.slots[FACTS] = TensorValue(picked, tensor.facts.shape)
            if promise.variable:
                frame.run.type_variables[promise.variable] = picked
