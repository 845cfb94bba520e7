"""How the tables state a rule: `define` for the regular ones, `computed` for the rest."""

from collections.abc import Callable, Mapping, Sequence
from typing import Final, Literal, NamedTuple, TypeAlias, TypeVar

from typedtorch.dtypes import ALL, DTypes
from typedtorch.rules import ranks, results
from typedtorch.rules.accepted import ANY, Accepted
from typedtorch.rules.arguments import Arguments, Signature
from typedtorch.rules.operands import only
from typedtorch.rules.parts import Check, Condition, Operands, Rank, Result
from typedtorch.rules.problems import either, name_dtypes, wrong_rank
from typedtorch.rules.promotion import OPAQUE, is_one_kind
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import NONE, UNKNOWN, Items, Many, TensorValue, Value

Apply: TypeAlias = Callable[[Arguments], Value]
OutRule: TypeAlias = Literal["free", "castable", "equal"]
_Apply = TypeVar("_Apply", bound=Apply)

_UNLIMITED: Final = 65


class Recipe(NamedTuple):
    """A regular rule. See `define`."""

    of: Operands
    accepts: Accepted
    needs: Mapping[str, Accepted]
    takes_ranks: Mapping[str, Sequence[int]]
    checks: Sequence[Check]
    returns: Result | tuple[Result, ...]
    rank: Rank | tuple[Rank, ...]
    is_list: bool

    def apply(self, call: Arguments) -> Value:
        for name, accepted in self.needs.items():
            for operand in call.operands((name,)):
                accepted.require(call, *operand)
        dtypes = self._working_dtypes(call)
        for name, allowed in self.takes_ranks.items():
            require_rank(call, name, allowed)
        for check in self.checks:
            check(call, dtypes)
        if not isinstance(self.returns, tuple):
            result = self._output(call, dtypes, self.returns, 0)
            return Many(result, is_tuple=True) if self.is_list else result
        outputs = enumerate(self.returns)
        return Items(tuple(self._output(call, dtypes, returns, at) for at, returns in outputs))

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
        rank = self.rank[at] if isinstance(self.rank, tuple) else self.rank
        return tensor(call, returns.apply(call, dtypes), rank.apply(call))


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
    rank: Rank | tuple[Rank, ...] | None = None,
    is_list: bool = False,
    out: OutRule = "free",
) -> None:
    """State the rule of the ops in `names`. Stating another for the same name adds an overload.

    A bare name serves `torch.name`, `Tensor.name` and their in-place forms; `F.name` is short for
    `nn.functional.name`. The op computes in the dtype `of` its operands (by default, the first
    parameter's) or in its `dtype=`, which must be one that it `accepts`. It `returns` a function
    of that dtype, and by default keeps the first parameter's `rank`. The dtype of its `out=` is
    free, or must equal the result's, or be castable from it, as Float is from Int.
    """
    signature = Signature(parameters)
    first = signature.names[0]
    recipe = Recipe(
        of or only(first),
        accepts,
        needs or {},
        takes_ranks or {},
        checks,
        returns,
        rank or ranks.derived("same", lambda rank: rank, first),
        is_list,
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


def tensor(call: Arguments, dtypes: DTypes, rank: int | None) -> TensorValue:
    """A result. Of an unknown operand, "float or complex" is not worth telling, so it widens."""
    is_known = dtypes and dtypes != ALL and (not call.is_vague or is_one_kind(dtypes))
    return TensorValue(
        dtypes if is_known else None, of_rank(None if rank is None or rank < 0 else rank)
    )


def from_rank(least: int) -> range:
    return range(least, _UNLIMITED)


def name_ranks(allowed: Sequence[int]) -> str:
    if isinstance(allowed, range):
        return f"{allowed[0]} or more"
    return (
        either(allowed) if _UNLIMITED - 1 not in allowed else f"{allowed[0]}, {allowed[1]} or more"
    )


def require_rank(call: Arguments, name: str, allowed: Sequence[int]) -> None:
    for label, value in call.operands((name,)):
        if isinstance(value, TensorValue) and value.rank is not None and value.rank not in allowed:
            repair = (
                "add a dimension with `.unsqueeze()`"
                if value.rank < allowed[-1]
                else "remove a dimension with `.squeeze()` or `.flatten()`"
            )
            raise wrong_rank(
                f"{call.op} needs {call.mention(label)} of rank {name_ranks(allowed)}, "
                f"but it has rank {value.rank}; {repair}"
            )


def join(first: Value, second: Value) -> Value:
    """A value that admits both."""
    match first, second:
        case TensorValue(), TensorValue():
            dtypes = first.dtypes | second.dtypes if first.dtypes and second.dtypes else None
            return TensorValue(dtypes, of_rank(first.rank if first.rank == second.rank else None))
        case Items(), Items() if len(first.items) == len(second.items):
            return Items(tuple(map(join, first.items, second.items)), first.is_tuple)
    return first if first == second else UNKNOWN
