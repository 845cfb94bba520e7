"""How the tables state a rule: `define` for the regular ones, `computed` for the rest."""

from collections.abc import Callable, Mapping, Sequence
from typing import Final, Literal, NamedTuple, TypeAlias, TypeVar

from typedtorch.dtypes import ALL, BOOL, INTS, DTypes
from typedtorch.rules import results
from typedtorch.rules.accepted import ANY, Accepted
from typedtorch.rules.arguments import Arguments, Signature
from typedtorch.rules.operands import only
from typedtorch.rules.parts import Check, Condition, Operands, Part, Pieces, Result, ShapeRule
from typedtorch.rules.problems import Rejected, name_dtypes
from typedtorch.rules.promotion import OPAQUE, is_one_kind
from typedtorch.rules.shapes.axes import tidy
from typedtorch.rules.shapes.matching import require_rank
from typedtorch.rules.shapes.patterns import patterns
from typedtorch.rules.sizes import ANY_SHAPE, Shape, join_shapes
from typedtorch.rules.values import NONE, UNKNOWN, Items, Many, Problem, TensorValue, Value

Apply: TypeAlias = Callable[[Arguments], Value]
OutRule: TypeAlias = Literal["free", "castable", "equal"]
Repair: TypeAlias = Callable[[Arguments], str | None]
_Apply = TypeVar("_Apply", bound=Apply)


class Recipe(NamedTuple):
    """A regular rule. See `define`."""

    of: Operands
    accepts: Accepted
    needs: Mapping[str, Accepted]
    takes_ranks: Mapping[str, Sequence[int]]
    checks: Sequence[Check]
    returns: Result | tuple[Result, ...]
    shapes: tuple[ShapeRule, ...]
    pieces: Pieces | None
    repair: Repair | None

    def apply(self, call: Arguments) -> Value:
        try:
            return self._apply(call)
        except Rejected as rejected:
            repair = self.repair and self.repair(call)
            if not repair:
                raise
            found = rejected.problem.message.partition("; ")[0]
            raise Rejected(Problem(rejected.problem.code, f"{found}; {repair}")) from None

    def _apply(self, call: Arguments) -> Value:
        for name, accepted in self.needs.items():
            for operand in call.operands((name,)):
                accepted.require(call, *operand)
        dtypes = self._working_dtypes(call)
        for name, allowed in self.takes_ranks.items():
            require_rank(call, name, allowed)
        for check in self.checks:
            check(call, dtypes)
        if isinstance(self.returns, tuple):
            outputs = enumerate(self.returns)
            return Items(tuple(self._output(call, dtypes, returns, at) for at, returns in outputs))
        if self.pieces is None:
            return self._output(call, dtypes, self.returns, 0)
        held, shapes = self.returns.apply(call, dtypes), self.pieces.apply(call)
        if isinstance(shapes, list):
            return Items(tuple(tensor(call, held, shape) for shape in shapes))
        return Many(tensor(call, held, shapes), is_tuple=True)

    def _working_dtypes(self, call: Arguments) -> DTypes:
        asked = call["dtype"] != NONE
        dtypes = call.dtypes("dtype") if asked else self.of.apply(call)
        accepts = self.accepts.under(call.state)
        if accepts.refuses(dtypes):
            for name, value in call.operands(("dtype",) if asked else tuple(call.values)):
                if asked or (isinstance(value, TensorValue) and value.dtypes == dtypes):
                    raise accepts.rejection(call, call.describe(name, value), dtypes)
            raise accepts.rejection(call, f"its operands give {name_dtypes(dtypes)}", dtypes)
        return dtypes & accepts.dtypes or dtypes & OPAQUE or ALL

    def _output(self, call: Arguments, dtypes: DTypes, returns: Result, at: int) -> TensorValue:
        shape = self.shapes[at if len(self.shapes) > 1 else 0]
        return tensor(call, returns.apply(call, dtypes), shape.apply(call))


class Rule(NamedTuple):
    names: tuple[str, ...]
    signature: Signature
    when: Condition | None
    apply: Apply
    section: str
    recipe: Recipe | None = None
    out: OutRule = "free"


RULES: Final[list[Rule]] = []
_section = ""


def section(title: str) -> None:
    """Start a section of the reference page."""
    global _section
    _section = title


def define(
    names: str,
    parameters: str = "input",
    *,
    when: Condition | None = None,
    of: Operands | None = None,
    accepts: Accepted = ANY,
    needs: Mapping[str, Accepted] | None = None,
    takes_ranks: Mapping[str, Sequence[int]] | None = None,
    checks: Sequence[Check] = (),
    returns: Result | tuple[Result, ...] = results.same,
    shape: str | ShapeRule | tuple[ShapeRule, ...] | None = None,
    pieces: Pieces | None = None,
    repair: Repair | None = None,
    out: OutRule = "free",
) -> None:
    """State the rule of the ops in `names`. Stating another for the same name adds an overload.

    A bare name serves `torch.name`, `Tensor.name` and their in-place forms; `F.name` is short for
    `nn.functional.name`. The op computes in the dtype `of` its operands (by default, the first
    parameter's) or in its `dtype=`, which must be one that it `accepts`. It `returns` a function
    of that dtype, and by default keeps the first parameter's `shape`, for which a string is a
    pattern. An op that returns any number of tensors has `pieces` instead. A `repair` recognises a
    mistake that needs other advice than its error gives. The dtype of the op's `out=` is free, or
    must equal the result's, or be castable from it, as Float is from Int.
    """
    signature = Signature(parameters)
    first = signature.names[0]
    shapes = patterns(shape) if isinstance(shape, str) else shape
    shapes = shapes or Part("same", lambda call: call.shape(first))
    recipe = Recipe(
        of or only(first),
        accepts,
        needs or {},
        takes_ranks or {},
        checks,
        returns,
        shapes if isinstance(shapes, tuple) else (shapes,),
        pieces,
        repair,
    )
    RULES.append(Rule(tuple(names.split()), signature, when, recipe.apply, _section, recipe, out))


def computed(
    names: str, parameters: str = "input", *, when: Condition | None = None
) -> Callable[[_Apply], _Apply]:
    """State a rule as a function. The first line of its docstring goes on the reference page."""

    def register(apply: _Apply) -> _Apply:
        RULES.append(Rule(tuple(names.split()), Signature(parameters), when, apply, _section))
        return apply

    return register


def tensor(call: Arguments, dtypes: DTypes, shape: Shape = ANY_SHAPE) -> TensorValue:
    """A result. Of an unknown operand, only one kind or "no integer" is worth telling."""
    is_telling = not call.is_vague or is_one_kind(dtypes) or dtypes.isdisjoint(INTS | BOOL)
    is_known = dtypes and dtypes != ALL and is_telling
    return TensorValue(dtypes if is_known else None, tidy(shape))


def join(first: Value, second: Value) -> Value:
    """A value that admits both."""
    match first, second:
        case TensorValue(), TensorValue():
            dtypes = first.dtypes | second.dtypes if first.dtypes and second.dtypes else None
            return TensorValue(dtypes, join_shapes(first.shape, second.shape))
        case Items(), Items() if len(first.items) == len(second.items):
            return Items(tuple(map(join, first.items, second.items)), first.is_tuple)
    return first if first == second else UNKNOWN
