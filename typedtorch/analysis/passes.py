"""The passes that start from a function or a class, once the file's top level has run.

Each function is checked on its own, with only its annotations known. A method gets an instance that
was built from unknown arguments. Then each module class that no run has built is seeded: it is
built with its defaults, and its `forward` is called on unknown input.
"""

import ast
import re
from collections.abc import Callable
from functools import partial
from typing import Final

from typedtorch.analysis.facts.trials import trials_of
from typedtorch.analysis.facts.watching import FactWatcher
from typedtorch.analysis.findings.log import Log, place_of
from typedtorch.analysis.findings.report import Note
from typedtorch.analysis.interpreter import annotations, attributes, budgets, calls, classes, hints
from typedtorch.analysis.interpreter.code import Code
from typedtorch.analysis.interpreter.frames import Frame, Run
from typedtorch.analysis.interpreter.imports import Importer, Module, adopt
from typedtorch.analysis.interpreter.runs import perform
from typedtorch.analysis.models.registry import library
from typedtorch.analysis.relevance import (
    TensorWords,
    is_test_file,
    may_stay_on_cpu,
    names_gpu,
    sets_up_run,
    trains,
)
from typedtorch.analysis.values.atoms import (
    ANY_ITEMS,
    ANY_TEXT,
    DEFAULT_DTYPE,
    NOTHING,
    UNKNOWN,
    Deferred,
    Library,
    Site,
    Subscripted,
    Unknown,
    Value,
    is_constant,
)
from typedtorch.analysis.values.containers import Container, Dict, Entries
from typedtorch.analysis.values.devices import CHOSEN, is_gpu
from typedtorch.analysis.values.escape import ESCAPED, children_of, forget_changing
from typedtorch.analysis.values.objects import OPEN, Class, Function, Instance, Scope
from typedtorch.analysis.values.stand_ins import placed
from typedtorch.analysis.values.tensors import FACTS, Tensor
from typedtorch.dtypes import MARKERS
from typedtorch.rules.values import TensorValue

_MOST_DEFAULTS_NAMED: Final = 6
_BATCH_PART: Final = re.compile(r"(?:att\w*_|src_|pad\w*_)?mask|targets?|labels?")


class Passes:
    def __init__(self, importer: Importer, module: Module, log: Log) -> None:
        self._importer = importer
        self._module = module
        self._log = log
        self._steps_left = budgets.FILE_STEPS if importer.follows_all else budgets.LIBRARY_STEPS
        held = (name for name, value in module.slots.items() if _may_give_tensors(value))
        self._words = TensorWords(module.code, held)
        self._gpu_names = [name for name, value in module.slots.items() if is_gpu(value)]
        self._instances: dict[Class, Instance] = {}
        self._doubtful: dict[tuple[Scope, bool], list[str]] = {}

    def check(self, defined: list[Value], done: set[ast.AST]) -> None:
        """Checks the functions in `defined` that are not in `done`, and those nested in them."""
        pending = [each for each in defined if isinstance(each, Function)]
        for function in pending:
            if function.code is self._module.code and function.node not in done:
                done.add(function.node)
                pending += (each for each in self._check(function) if isinstance(each, Function))
        for cls in dict.fromkeys(each.owner for each in pending if each.is_method):
            if cls is not None and cls.is_module and cls.code is self._module.code:
                self._seed(cls)
                self._try_on_gpu(cls)

    def _check(self, function: Function) -> list[Value]:
        """Gives the functions that it defines."""
        if not self._importer.follows_all and not self._words.occur_in(function):
            return []
        receiver = NOTHING
        if function.is_method and function.owner is not None:
            receiver = self._receiver(function, function.owner)
            if function.name == "__init__":
                return []
        if _is_entry_point(function) and self._steps_left > 0 and not self._has_run(function):
            return self._run_in_full(function, receiver, is_entry=True)
        if self._steps_left > 0 and self._is_unreached_driver(function):
            self._run_in_full(function, receiver, is_entry=False)
        run = self._start(budgets.CONTEXT_FREE_STEPS, follows_all=False)
        run.places_tensors = names_gpu(function, self._gpu_names)
        self._call(run, function, receiver)
        if "return" in self._log.promises.get(function.node, ()):
            self._check_result_by_dtype(function, receiver)
        if isinstance(run.watcher, FactWatcher):
            self._try_dtypes(function, receiver)
        return run.defined

    def _run_in_full(self, function: Function, receiver: Value, is_entry: bool) -> list[Value]:
        budget = min(budgets.ENTRY_FUNCTION_STEPS, self._steps_left)
        run = self._start(budget, follows_all=True, is_entry=is_entry)
        run.is_reached = True
        # A caller or a decorator may have switched gradients off.
        is_bare = is_entry and not getattr(function.node, "decorator_list", None)
        run.tracks_gradients = (is_bare and function.node not in self._log.reached) or None
        self._call(run, function, receiver)
        self._steps_left -= run.steps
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

    def _start(
        self, budget: int, follows_all: bool, log: Log | None = None, is_entry: bool = False
    ) -> Run:
        """Any file of the project may call a function that takes arguments."""
        project, file = self._importer.project, self._module.code.file
        ambience = project.ambience_around(file) if is_entry else project.ambience
        run = Run(self._importer, log or self._log, budget, follows_all, ambience)
        adopt(run, self._module)
        run.heap.write(self._importer.state, DEFAULT_DTYPE, None)
        return run

    def _call(
        self,
        run: Run,
        function: Function,
        receiver: Value,
        prepare: Callable[[Frame], None] | None = None,
        finish: Callable[[Frame], None] | None = None,
    ) -> None:
        """Runs the function on unknown arguments. `prepare` may change them."""
        is_reached = function.node in self._log.reached
        run.catchers += function.name in function.code.expected_to_raise
        frame = calls.enter(run, None, function, {})
        if function.code.is_generator(function.node):
            frame.on_yield = lambda frame, items: None

        def work() -> None:
            self._forget_surroundings(frame, function.scope, is_reached)
            _bind_unknown(frame, function, receiver)
            if prepare:
                prepare(frame)
            try:
                calls.run_body(frame, function)
            finally:
                if finish:
                    finish(frame)

        perform(frame, work)

    def _forget_surroundings(self, frame: Frame, start: Scope, is_reached: bool) -> None:
        """An outer variable may have had another value at the time of the call."""
        scope: Scope | None = start
        while scope is not None:
            if (scope, is_reached) not in self._doubtful:
                self._doubtful[scope, is_reached] = [
                    name
                    for name, value in scope.slots.items()
                    if _is_doubtful(frame.code, scope, name, value, is_reached)
                ]
            for name in self._doubtful[scope, is_reached]:
                frame.heap.write(scope, name, UNKNOWN)
            scope = scope.parent

    def _receiver(self, method: Function, cls: Class) -> Value:
        assert not isinstance(method.node, ast.Lambda)
        decorators = {getattr(node, "id", "") for node in method.node.decorator_list}
        if "staticmethod" in decorators:
            return NOTHING
        if "classmethod" in decorators or method.name in ("__new__", "__init_subclass__"):
            return UNKNOWN
        if cls not in self._instances:
            run = self._start(budgets.CONTEXT_FREE_STEPS, follows_all=False)
            constructor = method if method.name == "__init__" else _constructor(cls)
            self._instances[cls] = self._build(run, cls, constructor)
        return self._instances[cls]

    def _build(
        self,
        run: Run,
        cls: Class,
        constructor: Function | None,
        prepare: Callable[[Frame], None] | None = None,
    ) -> Instance:
        """An instance as it may be at any later time."""
        frame = Frame(run, cls.code, cls.scope)
        instance = classes.allocate(frame, cls)
        instance.slots[OPEN] = True
        if constructor is None or constructor.code is not cls.code:
            _age(frame, instance)
            run.heap.give_back()
        else:
            self._call(run, constructor, instance, prepare, lambda frame: _age(frame, instance))
        return instance

    def _seed(self, cls: Class) -> None:
        constructor, forward = _constructor(cls), cls.slots.get("forward")
        if constructor is None or constructor.node in self._log.reached or self._steps_left <= 0:
            return
        if not isinstance(forward, Function) or constructor.owner is not cls:
            return
        lines = cls.code.text_of_code(constructor.node).count("\n")
        if lines > budgets.LIBRARY_SEEDED_LINES and not self._importer.follows_all:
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

        run = self._start_seeded(assumption)
        instance = self._build(run, cls, constructor, use_defaults)
        self._steps_left -= run.steps
        if not run.is_exhausted:
            run = self._start_seeded(assumption)
            self._call(run, forward, instance)
            self._steps_left -= run.steps

    def _try_on_gpu(self, cls: Class) -> None:
        """In a project that uses a GPU, each module is taken to be moved there at some time."""
        constructor = _constructor(cls)
        methods = [each for each in cls.slots.values() if type(each) is Function]
        if not self._may_be_moved(cls):
            return
        is_built_here = constructor is not None and constructor.node in self._log.reached
        if is_built_here and trains(cls.code):
            return
        if not any(may_stay_on_cpu(cls.code.text_of_code(each.node) + "\n") for each in methods):
            return
        log, site = Log(is_detailed=False), Site(cls.code.file, (constructor or methods[0]).node)
        assumption = Note(place_of(site), f"when `{cls.name}` is moved to a GPU")

        def start() -> Run:
            run = self._start(budgets.CONTEXT_FREE_STEPS, follows_all=True, log=log)
            run.places_tensors, run.watcher, run.assumptions = True, None, [assumption]
            return run

        def use_gpu(method: Function, frame: Frame) -> None:
            frame.node = site.node
            frame.scope.slots.update(method.defaults)
            calls.call_with(frame, library("torch.nn.Module.cuda"), instance)
            for parameter in _batch_parameters(method):
                value = frame.scope.slots[parameter.arg]
                place = Site(cls.code.file, parameter)
                if type(value) is Unknown:
                    frame.scope.slots[parameter.arg] = placed(frame.heap, value, CHOSEN, place)
                elif type(value) is Tensor:
                    value.move(frame.heap, CHOSEN, place)

        instance = self._build(start(), cls, constructor)
        for method in methods:
            if method.name == "forward" or _applies_layer(method, instance):
                self._call(start(), method, instance, partial(use_gpu, method))
        self._log.findings += [each for each in log.findings if each.code == "torch-device"]
        self._log.faults += log.faults
        self._log.dependencies |= log.dependencies

    def _may_be_moved(self, cls: Class) -> bool:
        """A file outside any package belongs only to the programs that import it."""
        project, file = self._importer.project, cls.code.file
        users = project.ambience if project.is_in_package(file) else project.ambience_around(file)
        is_public = not (cls.name.startswith("_") or is_test_file(file))
        return is_public and users.moves_to_gpu and not project.ambience.may_set_device

    def _start_seeded(self, assumption: Note) -> Run:
        run = self._start(min(budgets.SEEDED_STEPS, self._steps_left), follows_all=True)
        run.assumptions.append(assumption)
        run.limit = 0 if self._importer.follows_all else budgets.LIBRARY_SEEDED_STEPS
        return run

    def _check_result_by_dtype(self, function: Function, receiver: Value) -> None:
        """A function that takes any float must keep its promise for each, so two are tried."""
        for choice in (0, 1):
            log = Log(is_detailed=False)
            run = self._start(budgets.CONTEXT_FREE_STEPS, follows_all=False, log=log)
            run.watcher = None
            self._call(run, function, receiver, partial(_pick_dtypes, choice=choice))
            known = {each.chain for each in self._log.findings}
            broken = (each for each in log.findings if each.code == "return-value")
            self._log.findings += [each for each in broken if each.chain not in known]

    def _try_dtypes(self, function: Function, receiver: Value) -> None:
        for trial in trials_of(self._log.promises.get(function.node, {})):
            log = Log(is_detailed=False)
            run = self._start(budgets.CONTEXT_FREE_STEPS, follows_all=False, log=log)
            self._call(run, function, receiver, trial.prepare)
            self._log.watched[trial, tuple(log.watched)] = None


def _is_entry_point(function: Function) -> bool:
    """A function that needs no arguments, such as `main`, or a test."""
    signature = function.node.args
    takes_any = annotations.parameters_of(function) or signature.vararg or signature.kwarg
    is_test = function.name.startswith("test") and is_test_file(function.code.file)
    return function.scope.parent is None and (is_test or not takes_any)


def _batch_parameters(method: Function) -> list[ast.arg]:
    """Those that a caller would move. Lengths and indices may well stay on the CPU."""
    given = annotations.parameters_of(method)[1:] if method.name == "forward" else []
    return [*given[:1], *(each for each in given[1:] if _BATCH_PART.fullmatch(each.arg))]


def _applies_layer(method: Function, module: Instance) -> bool:
    """Other methods, such as those that set the weights, may run before it is moved."""
    text = method.code.text_of_code(method.node)
    is_computing = any(f"self.{name}(" in text for name, _ in children_of(module))
    return is_computing and not method.name.startswith("_")


def _may_give_tensors(value: Value) -> bool:
    return (
        isinstance(value, Tensor | Subscripted)
        or _is_module(value)
        or (type(value) is Class and value.is_module)
    )


def _constructor(cls: Class) -> Function | None:
    found = attributes.look_up(cls.order, "__init__")
    return found if isinstance(found, Function) else None


def _is_size(value: Value) -> bool:
    return type(value) is int or (type(value) is tuple and all(map(is_constant, value)))


def _is_doubtful(code: Code, scope: Scope, name: str, value: Value, is_reached: bool) -> bool:
    """A function that a script calls may see its objects in any of the states that they had."""
    if isinstance(value, Library | Deferred):
        return False
    if value is None or name in scope.rebound or name in code.rebound_globals:
        return True
    is_object = isinstance(value, Container | Instance | Tensor)
    return is_object and (is_reached or name in code.changing_globals)


def _bind_unknown(frame: Frame, function: Function, receiver: Value) -> None:
    signature, variables = function.node.args, frame.scope.slots
    annotations.promises_of(frame, function)  # The trials ask for them after the run.
    for at, parameter in enumerate(annotations.parameters_of(function)):
        if at == 0 and receiver is not NOTHING and (signature.args or signature.posonlyargs):
            variables[parameter.arg] = receiver
        else:
            variables[parameter.arg] = annotations.unknown_parameter(frame, function, parameter)
    if signature.vararg:
        variables[signature.vararg.arg] = ANY_ITEMS
    if signature.kwarg:
        unknown = Entries({}, rest=UNKNOWN, rest_key=ANY_TEXT)
        variables[signature.kwarg.arg] = Dict(frame.heap, unknown)


def _age(frame: Frame, instance: Instance) -> None:
    """Forgets whatever may have changed since the instance was built."""
    heap = frame.heap
    for name, value in list(instance.slots.items()):
        is_empty = isinstance(value, Container) and not any(value.slots.values())
        if value is None or is_empty or (isinstance(value, Dict) and not value.entries.known):
            heap.write(instance, name, UNKNOWN)
    heap.write(instance, ESCAPED, NOTHING)
    forget_changing(heap, instance)
    frame.escape(each for each in (instance, *instance.slots.values()) if _is_module(each))


def _is_module(value: Value) -> bool:
    return isinstance(value, Instance) and value.is_module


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
