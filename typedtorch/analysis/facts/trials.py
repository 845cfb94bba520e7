"""Finds the expressions whose dtype follows that of a parameter such as `x: Tensor[F]`.

The function is tried once for each common dtype that the parameter admits.
"""

from collections.abc import Iterator, Mapping
from typing import Final, NamedTuple

from typedtorch.analysis.facts.fact import Fact
from typedtorch.analysis.interpreter import hints
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.values.atoms import Value, members_of
from typedtorch.analysis.values.tensors import FACTS, Tensor
from typedtorch.dtypes import FAMILIES, DTypes
from typedtorch.rules.values import TensorValue

_COMMON: Final = (
    *("float32", "float64", "float16", "bfloat16", "int64", "int32", "int16", "int8", "uint8"),
    *("bool", "complex64", "complex128"),
)


class Group(NamedTuple):
    """The parameters that have one type variable, or else one family or union of dtypes."""

    names: tuple[str, ...]
    dtypes: DTypes | None
    is_variable: bool


class Trial(NamedTuple):
    group: Group
    dtype: str

    def prepare(self, frame: Frame) -> None:
        for name in self.group.names:
            for tensor in members_of(frame.scope.slots.get(name)):
                if type(tensor) is Tensor:
                    tensor.slots[FACTS] = TensorValue(frozenset({self.dtype}), tensor.facts.shape)


def trials_of(annotations: Mapping[str, Value]) -> Iterator[Trial]:
    names: dict[tuple[str | None, DTypes | None], list[str]] = {}
    for name, hint in annotations.items():
        options = [option for option in hints.alternatives(hint) if option is not None]
        promise = hints.promise_of(options[0]) if len(options) == 1 else None
        if name != "return" and promise and (promise.variable or len(promise.dtypes or ()) > 1):
            names.setdefault((promise.variable, promise.dtypes), []).append(name)
    for (variable, dtypes), listed in names.items():
        group = Group(tuple(listed), dtypes, variable is not None)
        yield from (Trial(group, dtype) for dtype in _COMMON if dtype in (dtypes or _COMMON))


def traced(fact: Fact, group: Group, tried: Mapping[str, Fact | None]) -> Fact:
    """Adds what the trials found. One has no fact if an op on the way refused its dtype."""
    alike = {
        dtype: each
        for dtype, each in tried.items()
        if each and (each.kind, len(each.items)) == (fact.kind, len(fact.items))
    }
    if fact.items:
        items = (
            item and traced(item, group, {dtype: each.items[at] for dtype, each in alike.items()})
            for at, item in enumerate(fact.items)
        )
        return fact._replace(items=tuple(items))
    results = {dtype: each.dtypes for dtype, each in alike.items()}
    if fact.like or fact.kind not in ("tensor", "dtype") or not results:
        return fact
    is_exact = all(len(result) == 1 for result in results.values())
    like = fact._replace(like=group.names[0])
    if group.is_variable:
        if all(dtype in result or not result for dtype, result in results.items()):
            return like if is_exact else fact._replace(dtypes=frozenset())
    elif is_exact and len(fact.dtypes) > 1 and group.dtypes == _family_of(fact.dtypes):
        return like
    if fact.certainty != "one":
        return fact
    if is_exact and fact.dtypes == frozenset().union(*results.values()):
        return fact._replace(certainty="each")
    return fact._replace(certainty="unlike") if group.is_variable else fact


def _family_of(dtypes: DTypes) -> DTypes | None:
    return next((family for family in FAMILIES.values() if dtypes <= family), None)
