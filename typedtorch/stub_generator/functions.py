"""Functions without their bodies, keeping only the decorators that change their type."""

import ast
import copy
import re
from typing import Final

from typedtorch.stub_generator.model import (
    ANY,
    UNTYPED_DECORATOR,
    Function,
    dotted_name,
    head_name,
    is_annotated,
    parameters,
    set_body,
)
from typedtorch.stub_generator.scopes import Scope, literal_or_ellipsis, typing_name

_TYPE_COMMENT: Final = re.compile(r"# type: (\(.*\) -> [^#\n]*)")
_WITHOUT_EFFECT: Final = frozenset({"override", "no_type_check"})
# TorchScript's overloads are followed by the function that really runs.
_SCRIPT_OVERLOAD: Final = "torch._jit_internal._overload"


def call_with_literals(function: str, call: ast.Call) -> ast.Call:
    if typing_name(function) == "deprecated":
        return ast.Call(ast.Name(function), [ast.Constant("Deprecated by torch.")], [])
    keywords = [ast.keyword(k.arg, literal_or_ellipsis(k.value)) for k in call.keywords if k.arg]
    return ast.Call(ast.Name(function), list(map(literal_or_ellipsis, call.args)), keywords)


def _same(first: ast.expr | None, second: ast.expr | None) -> bool:
    return first is not None and second is not None and ast.dump(first) == ast.dump(second)


def _kept_type(scope: Scope, definition: list[ast.stmt], *, is_called: bool) -> ast.expr | None:
    """The type that a decorator, or the one that a call to it makes, both takes and returns."""
    first = definition[0]
    if isinstance(first, ast.ClassDef):
        scope, call = scope.inside(first).inherited("__call__")
        is_descriptor = bool(first.bases) and "property" in ast.dump(first.bases[0])
        return _kept_type(scope, call, is_called=False) if call and not is_descriptor else None
    for function in definition:
        if not isinstance(function, Function):
            continue
        match scope.returns(function):
            case ast.Subscript(slice=ast.Tuple([ast.List([given]), result])) if is_called:
                if _same(given, result):
                    return result
            case result if not is_called:
                annotations = [p.annotation for p in parameters(function)[:2] if p.annotation]
                if any(_same(scope.annotation(given), result) for given in annotations):
                    return result
    return None


def _is_reproducible(decorator: Function, use: ast.expr) -> bool:
    """Whether a stub can say what the decorator returns: it is typed, and needs only literals."""
    arguments = [*use.args, *(k.value for k in use.keywords)] if isinstance(use, ast.Call) else []
    return bool(decorator.returns) and all(literal_or_ellipsis(a) is a for a in arguments)


def _decorate(scope: Scope, function: Function, node: ast.expr) -> None:
    name = scope.qualify(head_name(node))
    home, definition = scope.definition(head_name(node))
    first = definition[0] if definition else None
    if isinstance(node, ast.Attribute) and node.attr in ("setter", "deleter"):
        function.decorator_list.append(node)
    elif first and (kept := _kept_type(home, definition, is_called=isinstance(node, ast.Call))):
        if isinstance(kept, ast.Subscript) and not is_annotated(function):
            # After `Callable[P, R]`, mypy no longer counts a call to it as untyped.
            function.returns = ast.Constant(None) if function.name == "__init__" else ast.Name(ANY)
    elif name is None or (isinstance(first, Function) and not _is_reproducible(first, node)):
        function.decorator_list.append(ast.Name(UNTYPED_DECORATOR))
    elif typing_name(name) not in _WITHOUT_EFFECT:
        function.decorator_list.append(plain_decorator(name, node))


def plain_decorator(name: str, node: ast.expr) -> ast.expr:
    return call_with_literals(name, node) if isinstance(node, ast.Call) else ast.Name(name)


def _apply_type_comment(scope: Scope, source: Function, function: Function) -> None:
    module = scope.library[scope.module]
    if is_annotated(source) or "# type: (" not in module.text:
        return
    header = module.text.splitlines()[source.lineno : source.body[0].lineno - 1]
    if comment := _TYPE_COMMENT.search("\n".join(header)):
        written = ast.parse(comment[1], mode="func_type")
        function.returns = scope.annotation(written.returns)
        # The comment leaves out `self`.
        for parameter, annotation in zip(
            parameters(function)[::-1], written.argtypes[::-1], strict=False
        ):
            if not (isinstance(annotation, ast.Constant) and annotation.value is ...):
                parameter.annotation = scope.annotation(annotation)


def _signature(scope: Scope, source: Function, *, docstrings: bool) -> Function:
    def parameter(original: ast.arg) -> ast.arg:
        return ast.arg(original.arg, original.annotation and scope.annotation(original.annotation))

    args = source.args
    function = copy.copy(source)
    function.args = ast.arguments(
        posonlyargs=list(map(parameter, args.posonlyargs)),
        args=list(map(parameter, args.args)),
        vararg=parameter(args.vararg) if args.vararg else None,
        kwonlyargs=list(map(parameter, args.kwonlyargs)),
        kw_defaults=[default and literal_or_ellipsis(default) for default in args.kw_defaults],
        kwarg=parameter(args.kwarg) if args.kwarg else None,
        defaults=list(map(literal_or_ellipsis, args.defaults)),
    )
    function.returns = scope.returns(source)
    _apply_type_comment(scope, source, function)
    function.decorator_list = []
    for decorator in source.decorator_list:
        _decorate(scope, function, decorator)
    set_body(function, ast.get_docstring(source, clean=False) if docstrings else None)
    return function


def describe_function(
    scope: Scope, statements: list[ast.stmt], *, docstrings: bool
) -> list[ast.stmt]:
    """The overloads of a function, a property with its accessors, or its first definition."""

    def decorators(function: Function) -> list[str]:
        return [scope.qualify(head_name(node)) or "" for node in function.decorator_list]

    def is_accessor(function: Function) -> bool:
        accessors = (f"{function.name}.setter", f"{function.name}.deleter")
        return any(dotted_name(node) in accessors for node in function.decorator_list)

    functions = [statement for statement in statements if isinstance(statement, Function)]
    chosen = [f for f in functions if "overload" in map(typing_name, decorators(f))]
    if not chosen:
        real = [f for f in functions if not any(_SCRIPT_OVERLOAD in d for d in decorators(f))]
        first, *others = real or functions
        chosen = [first, *filter(is_accessor, others)]
    return [_signature(scope, function, docstrings=docstrings) for function in chosen]
