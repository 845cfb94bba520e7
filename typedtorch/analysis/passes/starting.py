"""Starts a run in a function whose callers are not seen, on an instance if it is a method."""

import ast
from collections.abc import Callable

from typedtorch.analysis.findings.log import Log
from typedtorch.analysis.interpreter import annotations, attributes, budgets, calls, classes
from typedtorch.analysis.interpreter.code import Code
from typedtorch.analysis.interpreter.frames import Frame, Run
from typedtorch.analysis.interpreter.imports import Importer, Module, adopt
from typedtorch.analysis.interpreter.runs import perform
from typedtorch.analysis.relevance import is_expected_to_fail, is_test
from typedtorch.analysis.values.atoms import (
    ANY_ITEMS,
    ANY_TEXT,
    DEFAULT_DTYPE,
    NOTHING,
    UNKNOWN,
    Deferred,
    Library,
    Value,
)
from typedtorch.analysis.values.containers import Container, Dict, Entries
from typedtorch.analysis.values.escape import ESCAPED, forget_changing
from typedtorch.analysis.values.objects import OPEN, Class, Function, Instance, Scope
from typedtorch.analysis.values.tensors import Tensor


class Starter:
    def __init__(self, importer: Importer, module: Module, log: Log) -> None:
        self.importer = importer
        self.module = module
        self.log = log
        self.steps_left = budgets.FILE_STEPS if importer.follows_all else budgets.LIBRARY_STEPS
        self._instances: dict[Class, Instance] = {}
        self._doubtful: dict[tuple[Scope, bool], list[str]] = {}

    def start(
        self, budget: int, follows_all: bool, log: Log | None = None, is_entry: bool = False
    ) -> Run:
        """Any file of the project may call a function that takes arguments."""
        project, file = self.importer.project, self.module.code.file
        ambience = project.ambience_around(file) if is_entry else project.ambience
        run = Run(self.importer, log or self.log, budget, follows_all, ambience)
        adopt(run, self.module)
        run.heap.write(self.importer.state, DEFAULT_DTYPE, None)
        return run

    def call(
        self,
        run: Run,
        function: Function,
        receiver: Value,
        prepare: Callable[[Frame], None] | None = None,
        finish: Callable[[Frame], None] | None = None,
    ) -> None:
        """Runs the function on unknown arguments. `prepare` may change them."""
        is_reached = function.node in self.log.reached
        run.catchers += is_expected_to_fail(function)
        frame = calls.enter(run, None, function, {})
        # A test's fixtures and parameters decide which of its arms go with which tensors.
        frame.is_given_tensors = is_test(function) and bool(function.node.args.args)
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

    def receiver(self, method: Function, cls: Class) -> Value:
        assert not isinstance(method.node, ast.Lambda)
        decorators = {getattr(node, "id", "") for node in method.node.decorator_list}
        if "staticmethod" in decorators:
            return NOTHING
        if "classmethod" in decorators or method.name in ("__new__", "__init_subclass__"):
            return UNKNOWN
        if cls not in self._instances:
            run = self.start(budgets.CONTEXT_FREE_STEPS, follows_all=False)
            constructor = method if method.name == "__init__" else constructor_of(cls)
            self._instances[cls] = self.build(run, cls, constructor)
        return self._instances[cls]

    def build(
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
            self.call(run, constructor, instance, prepare, lambda frame: _age(frame, instance))
        return instance


def constructor_of(cls: Class) -> Function | None:
    found = attributes.look_up(cls.order, "__init__")
    return found if isinstance(found, Function) else None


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
    frame.escape(each for each in (instance, *instance.slots.values()) if is_module_instance(each))


def is_module_instance(value: Value) -> bool:
    return isinstance(value, Instance) and value.is_module
