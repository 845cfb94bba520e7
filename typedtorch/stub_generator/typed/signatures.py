"""A stub's `def` as an `inspect.Signature` whose annotations and defaults are source text."""

import ast
import re
from collections.abc import Collection, Iterator
from functools import cache
from inspect import Parameter, Signature


class Source(str):
    """Text that `Signature` prints without quotes."""

    def __repr__(self) -> str:
        return str(self)


def _source(node: ast.expr | None) -> object:
    return Parameter.empty if node is None else Source(ast.unparse(node))


def read_signature(function: ast.FunctionDef) -> Signature:
    args = function.args
    positional = [*args.posonlyargs, *args.args]
    defaults = [*[None] * (len(positional) - len(args.defaults)), *args.defaults]
    default_of = dict(zip(positional + args.kwonlyargs, defaults + args.kw_defaults, strict=True))
    groups = (
        (Parameter.POSITIONAL_ONLY, args.posonlyargs),
        (Parameter.POSITIONAL_OR_KEYWORD, args.args),
        (Parameter.VAR_POSITIONAL, [args.vararg]),
        (Parameter.KEYWORD_ONLY, args.kwonlyargs),
        (Parameter.VAR_KEYWORD, [args.kwarg]),
    )
    parameters = [
        Parameter(
            arg.arg, kind, default=_source(default_of.get(arg)), annotation=_source(arg.annotation)
        )
        for kind, group in groups
        for arg in group
        if arg
    ]
    return Signature(parameters, return_annotation=_source(function.returns))


def write_definitions(name: str, signatures: Collection[Signature]) -> list[ast.stmt]:
    decorator = "@_t.overload\n" if len(signatures) > 1 else ""
    return ast.parse("".join(f"{decorator}def {name}{each}: ...\n" for each in signatures)).body


def _alternatives(node: ast.expr) -> Iterator[ast.expr]:
    match node:
        case ast.BinOp(left, _, right):
            yield from (*_alternatives(left), *_alternatives(right))
        case ast.Subscript(ast.Name("Union"), ast.Tuple(items)):
            yield from items
        case _:
            yield node


def _spelled(annotation: str) -> list[str]:
    return list(map(ast.unparse, _alternatives(ast.parse(annotation, mode="eval").body)))


@cache
def members(annotation: object) -> frozenset[str]:
    """The members of a union, without the prefixes that only avoid a clash of names."""
    if not isinstance(annotation, str):
        return frozenset({"Any"})
    return frozenset(re.sub(r"\b(builtins\.|_t\.|_)", "", text) for text in _spelled(annotation))


def united(first: object, second: object) -> object:
    if not (isinstance(first, str) and isinstance(second, str)):
        return Parameter.empty
    both = dict.fromkeys([*_spelled(first), *_spelled(second)])
    return Source(" | ".join(sorted(both, key="None".__eq__)))


def is_optional(parameter: Parameter) -> bool:
    return parameter.default is not Parameter.empty


def is_positional(parameter: Parameter) -> bool:
    return parameter.kind < Parameter.VAR_POSITIONAL


def annotated(signature: Signature, annotations: dict[str, str]) -> Signature:
    return signature.replace(
        parameters=[
            parameter.replace(annotation=Source(annotations[name]))
            if name in annotations
            else parameter
            for name, parameter in signature.parameters.items()
        ]
    )


def returning(signature: Signature, annotation: str) -> Signature:
    return signature.replace(return_annotation=Source(annotation))


def _keyword_only_from(signature: Signature, name: str) -> Signature:
    parameters = list(signature.parameters.values())
    at = list(signature.parameters).index(name)
    moved = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters[at:]]
    return signature.replace(parameters=parameters[:at] + moved)


def without(signature: Signature, name: str) -> Signature:
    """Takes the calls that do not pass this optional parameter."""
    parameters = _keyword_only_from(signature, name).parameters.values()
    return signature.replace(parameters=[each for each in parameters if each.name != name])


def requiring(signature: Signature, name: str) -> list[Signature]:
    """Together, these take the calls that pass the parameter `name`. The last takes its keyword."""
    target, parameters = signature.parameters[name], list(signature.parameters.values())
    if not is_optional(target):
        return [signature]
    at = parameters.index(target)

    def with_required(signature: Signature, required: range) -> Signature:
        return signature.replace(
            parameters=[
                each.replace(default=Parameter.empty) if index in required else each
                for index, each in enumerate(signature.parameters.values())
            ]
        )

    by_keyword = with_required(_keyword_only_from(signature, name), range(at, at + 1))
    if not is_positional(target):
        return [by_keyword]
    by_position = with_required(signature, range(at + 1))
    return [by_position, by_keyword] if any(map(is_optional, parameters[:at])) else [by_position]
