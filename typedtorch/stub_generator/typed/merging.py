"""Joins overloads of torch's that differ little, which leaves room for those that state dtypes."""

from inspect import Parameter, Signature
from itertools import combinations

from typedtorch.stub_generator.typed.signatures import (
    Source,
    is_optional,
    is_positional,
    members,
    united,
)


def merged(signatures: list[Signature]) -> list[Signature]:
    """These take every call that the given ones take."""
    for (at, first), (later, second) in combinations(enumerate(signatures), 2):
        if both := _merge(first, second) or _merge(second, first):
            rest = [each for index, each in enumerate(signatures) if index not in (at, later)]
            return merged([*rest[:at], both, *rest[at:]])
    return signatures


def _merge(first: Signature, second: Signature) -> Signature | None:
    if first.return_annotation != second.return_annotation:
        return None
    kinds = {each.kind for one in (first, second) for each in one.parameters.values()}
    if Parameter.VAR_KEYWORD in kinds:
        return None
    leading = _merge_leading(_leading(first), _leading(second), "dtype" in first.parameters)
    if leading is None:
        return None
    # NumPy's `axis` stands where `dim` does, and is then passed by keyword.
    names = {each.name for each in leading}
    keywords = [
        _either(first.parameters.get(name), second.parameters.get(name)).replace(
            kind=Parameter.KEYWORD_ONLY
        )
        for name in {**first.parameters, **second.parameters}
        if name not in names
    ]
    return first.replace(parameters=[*leading, *keywords])


def _leading(signature: Signature) -> list[Parameter]:
    return [each for each in signature.parameters.values() if each.kind < each.KEYWORD_ONLY]


def _merge_leading(
    longer: list[Parameter], shorter: list[Parameter], takes_dtype: bool
) -> list[Parameter] | None:
    if takes_dtype and (sized := _merge_sizes(longer, shorter)):
        return sized
    rest = longer[len(shorter) :]
    if len(shorter) > len(longer) or not all(map(_can_be_left_out, rest)):
        return None
    pairs = list(zip(longer, shorter, strict=False))
    if not all(_is_same(*pair) for pair in pairs):
        return None
    return [*(_either(*pair) for pair in pairs), *(_either(each, None) for each in rest)]


def _can_be_left_out(parameter: Parameter) -> bool:
    """A further tensor or dtype changes the result, as in `max(input, other)`."""
    return is_positional(parameter) and members(parameter.annotation) not in ({"Tensor"}, {"dtype"})


def _is_same(parameter: Parameter, other: Parameter) -> bool:
    is_axis = (parameter.name, other.name) == ("dim", "axis") and is_optional(parameter)
    return parameter.kind == other.kind and (parameter.name == other.name or is_axis)


def _merge_sizes(first: list[Parameter], second: list[Parameter]) -> list[Parameter] | None:
    """`zeros(size)` and `zeros(*size)` as `zeros(size, *sizes)`."""
    names, others = ([each.name for each in one if each.name != "sizes"] for one in (first, second))
    if names != others or names[-1:] != ["size"]:
        return None
    *before, size = first[: len(names)]
    stars = [each for each in (*first, *second) if not is_positional(each)]
    if not stars or not is_positional(size):
        return None
    size = _either(size, second[len(before)])
    return [*before, size, stars[0].replace(name="sizes")]


def _either(parameter: Parameter | None, other: Parameter | None) -> Parameter:
    if parameter and other:
        default = parameter.default if is_optional(parameter) else other.default
        annotation = united(parameter.annotation, other.annotation)
        return parameter.replace(annotation=annotation, default=default)
    only = parameter or other
    assert only
    return only if is_optional(only) else only.replace(default=Source("..."))
