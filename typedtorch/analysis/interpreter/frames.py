"""A run follows the program from one starting point, and has a frame for each call under way."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import TYPE_CHECKING, TypeAlias

from typedtorch.analysis.findings.log import Log
from typedtorch.analysis.findings.report import Finding, Note
from typedtorch.analysis.interpreter.code import Code
from typedtorch.analysis.project.ambience import Ambience
from typedtorch.analysis.project.commands import Command
from typedtorch.analysis.values.atoms import Items, Site, Unknown, Value
from typedtorch.analysis.values.escape import escape
from typedtorch.analysis.values.heap import Heap, Writes
from typedtorch.analysis.values.objects import Function, Instance, Scope
from typedtorch.analysis.values.tensors import Node, Tensor
from typedtorch.dtypes import DTypes
from typedtorch.rules.sizes import Dim

if TYPE_CHECKING:
    from typedtorch.analysis.interpreter.imports import Importer, Module
    from typedtorch.analysis.interpreter.memos import Memo


# It is told the value of each expression, each time that one is evaluated, and the value that each
# parameter and each target of an assignment is given.
Watcher: TypeAlias = Callable[["Frame", ast.expr | ast.arg, Value], None]


class Flow(Enum):
    """How a statement ends, if the next one does not follow."""

    RETURN = auto()
    BREAK = auto()
    CONTINUE = auto()
    # The test of a `while` has failed, so its `else` is next.
    DONE = auto()
    # Every path has left by an exit that is waiting to be gathered.
    LEFT = auto()


class Exit:
    """A path that has left early. Its state is that at `position` on the trail, plus `writes`."""

    __slots__ = ("flow", "frame", "has_gpu", "is_device_guess", "is_guess", "position", "writes")

    def __init__(self, frame: Frame, flow: Flow, position: int, writes: Writes) -> None:
        self.frame = frame
        self.flow = flow
        self.position = position
        self.writes = writes
        self.is_guess = self.is_device_guess = False
        # Whether the machines with a GPU took it, so that only the others go on.
        self.has_gpu = False


class Raised(Exception):
    """The program raises `exception` on the current path."""

    def __init__(self, exception: Value) -> None:
        self.exception = exception


class OutOfSteps(Exception):
    """The run is given up."""


class Run:
    """With `follows_all` every call is followed, and otherwise only those that promise facts."""

    def __init__(
        self, importer: Importer, log: Log, budget: int, follows_all: bool, ambience: Ambience
    ) -> None:
        self.importer = importer
        self.log = log
        self.watcher = importer.watcher
        self.heap = Heap()
        self.budget = budget
        # The steps after which it is given up, by default a multiple of its budget.
        self.limit = 0
        self.follows_all = follows_all
        # Whether this is a real run of the program, rather than of a function on its own.
        self.is_reached = False
        # Whether a function on its own puts tensors on a GPU, which makes devices worth following.
        self.places_tensors = False
        self.imports_eagerly = False
        # The dtypes that the type variables of the first function stand for in this run.
        self.type_variables: dict[str, DTypes] = {}
        self.ambience = ambience
        self.autocast = ambience.may_autocast
        # The dtypes that may be the default, until the program sets one.
        self.default_dtypes = frozenset(ambience.default_dtypes)
        # Whether autograd records; None if that is unknown.
        self.tracks_gradients: bool | None = None
        # Whether an in-place op may have drawn a tensor into the graph.
        self.has_grafted = False
        # The steps of the graph that have saved a layer's weights, and the weights that the latest
        # backward pass has given gradients.
        self.nodes_with_weights: list[Node] = []
        self.differentiated: set[Tensor] = set()
        # Whether a module has given None. Any other None may be a placeholder that was filled in.
        self.has_silent_forward = False
        # Whether the current path is taken only on machines that have no GPU.
        self.is_without_gpu = False
        # The heap's clock when the innermost of torch's own checkpoints began.
        self.checkpointed_since: int | None = None
        self.steps = 0
        # How often each function has run, and the steps that this took.
        self.costs: dict[ast.AST, tuple[int, int]] = {}
        self.memos: dict[object, list[Memo]] = {}
        # The variables of outer scopes and modules that have been read, while a call is recorded.
        self.outer_reads: Writes | None = None
        self.is_exhausted = False
        self.exits: list[Exit] = []
        # The arms under way that were entered on a guess, in frames that were given tensors.
        self.guesses = 0
        # The same, in any frame that was called, whatever it was given.
        self.guesses_in_calls = 0
        # The arms under way, in any frame, that were entered on a guess about devices.
        self.device_guesses = 0
        # The blocks under way that expect an op to fail.
        self.catchers = 0
        # What the `except` clauses around the current step catch.
        self.expected: list[Value] = []
        # Counts of the ops that failed, and of the steps that may have raised.
        self.failures = 0
        self.hazards = 0
        # How many backward passes and passes over a data loader there have been.
        self.training_steps = 0
        # The modules that have been built or called, in order.
        self.module_uses: list[Instance] = []
        # For each loop, the steps of the rounds that came to no other module than those before.
        self.idle_steps: Counter[ast.AST] = Counter()
        # The calls that gave unknown values which are no tensors, such as what a file holds.
        self.plain_data: set[Site | None] = set()
        # The findings that no later round of a loop can make again, since their cause is forgotten.
        self.lasting: set[Finding] = set()
        self.stack: list[ast.AST] = []
        # What every finding of the run assumes, such as default arguments.
        self.assumptions: list[Note] = []
        # The command line that the script is given, if not an empty one.
        self.command: Command | None = None
        self.imported: dict[Module, None] = {}
        # The borrowed cells as the imports left them.
        self.baseline: Writes = {}
        self.defined: list[Value] = []

    def assume(self, note: Note) -> None:
        if note not in self.assumptions:
            self.assumptions.append(note)

    @property
    def follows_devices(self) -> bool:
        return self.is_reached or self.places_tensors

    @property
    def checks_devices(self) -> bool:
        return not (self.is_without_gpu or any(each.has_gpu for each in self.exits))

    @property
    def is_guessing(self) -> bool:
        return self.guesses > 0 or any(each.is_guess for each in self.exits)

    @property
    def is_guessing_devices(self) -> bool:
        return self.device_guesses > 0 or any(each.is_device_guess for each in self.exits)


class Frame:
    __slots__ = (
        "axes",
        "caller",
        "code",
        "declared",
        "depth",
        "discarded",
        "function",
        "heap",
        "is_given_tensors",
        "looped_over",
        "node",
        "on_yield",
        "outer_names",
        "result_with_gpu",
        "results",
        "run",
        "scope",
    )

    def __init__(
        self,
        run: Run,
        code: Code,
        scope: Scope,
        caller: Frame | None = None,
        function: Function | None = None,
    ) -> None:
        self.run = run
        self.heap = run.heap
        self.code = code
        self.scope = scope
        self.caller = caller
        self.function = function
        self.depth: int = 0 if caller is None else caller.depth + 1
        # Whether a caller's tensor could flow into an arm that it never takes.
        self.is_given_tensors = caller is not None
        # The expression or statement under way.
        self.node: ast.AST = code.tree if function is None else function.node
        # The expression of the latest statement that does nothing with its value.
        self.discarded: ast.expr | None = None
        # The expression that the latest `for` statement takes its items from.
        self.looped_over: ast.expr | None = None
        self.results: list[Value] = []
        # What it returns wherever there is a GPU, if a test for one decides that.
        self.result_with_gpu: Value = None
        self.on_yield: Callable[[Frame, Items], None] | None = None
        # Where the names in `global` and `nonlocal` statements live.
        self.outer_names: dict[str, Scope] | None = None
        # The variables whose annotation is a promise.
        self.declared: dict[str, Value] | None = None
        # The sizes that the axis names of the function's annotations stand for.
        self.axes: dict[str, Dim] | None = None

    @property
    def site(self) -> Site:
        return Site(self.code.file, self.node)

    @property
    def script(self) -> str:
        """The file in which the run began."""
        return self.code.file if self.caller is None else self.caller.script

    def escape(self, values: Iterable[Value]) -> None:
        escape(self.heap, values, self.run.importer.parameter_dtypes)

    def call_unknown(self, given: Iterable[Value]) -> Unknown:
        self.escape(given)
        return self.unknown()

    def unknown(self) -> Unknown:
        """The result of a step that is not understood, and so may also raise."""
        self.run.hazards += 1
        return Unknown(self.site)
