"""Types for the variables that torch assigns without an annotation. None means unknown."""

import ast
from functools import cached_property
from typing import Final

from typedtorch.stub_generator.model import (
    ANY,
    Function,
    dotted_name,
    generic,
    head_name,
    parameters,
    references,
    split_reference,
    union,
    union_members,
)
from typedtorch.stub_generator.scopes import Scope, typing_name
from typedtorch.stub_generator.sources import assigned_value, bindings, reachable

_BUILTIN_CLASSES: Final = "bool int float str bytes list tuple dict set frozenset object slice"
_RESULT_OF: Final = {
    **{f"builtins.{name}": f"builtins.{name}" for name in _BUILTIN_CLASSES.split()},
    **{name: name for name in ("collections.defaultdict", "collections.deque", "threading.local")},
    **dict.fromkeys(("builtins.isinstance", "builtins.hasattr", "builtins.any"), "builtins.bool"),
    **dict.fromkeys(("builtins.len", "math.ceil", "math.floor"), "builtins.int"),
    "builtins.sorted": "builtins.list",
    "logging.getLogger": "logging.Logger",
    "os.path.join": "builtins.str",
    "re.compile": "re.Pattern",
}
_CONTAINERS: Final = {
    ast.List: "builtins.list",
    ast.ListComp: "builtins.list",
    ast.Set: "builtins.set",
    ast.SetComp: "builtins.set",
    ast.DictComp: "builtins.dict",
}
_LONGEST_EXACT_TUPLE: Final = 4
_DEEPEST_CHAIN: Final = 8


def _without_none(annotation: ast.expr) -> ast.expr:
    members = [
        member for member in union_members(annotation) if not isinstance(member, ast.Constant)
    ]
    return union(members or [ast.Name(ANY)])


def _unpacked_item(annotation: ast.expr | None) -> ast.expr | None:
    match annotation:
        case ast.Subscript(ast.Name("builtins.tuple"), ast.Tuple([item, ast.Constant(more)])):
            return item if more is ... else None
    return None


def loosened(annotation: ast.expr) -> ast.expr:
    """`T | Any`: a `T` when read, yet open to whatever else the code assigns."""
    return union([annotation, ast.Name(ANY)])


class Inference:
    """Reads expressions of a module or class body, or of one method in it."""

    def __init__(self, scope: Scope, method: Function | None = None, depth: int = 0) -> None:
        self.scope = scope
        self.method = method
        self.depth = depth

    def of_statement(self, statement: ast.stmt, name: str) -> ast.expr | None:
        if isinstance(statement, ast.AnnAssign):
            annotation = self.scope.annotation(statement.annotation)
            if typing_name(head_name(annotation)) not in ("Final", "ClassVar", "TypeAlias"):
                return annotation
            if isinstance(annotation, ast.Subscript):
                return annotation.slice
        if not isinstance(statement, ast.Assign | ast.AnnAssign) or self.depth > _DEEPEST_CHAIN:
            return None
        self.depth += 1
        result = self._of(statement.value) if statement.value else None
        self.depth -= 1
        if assigned_value(statement, name) is None:
            result = _unpacked_item(result)
        return result if result is None or self._is_bound(result) else None

    def _of(self, node: ast.expr) -> ast.expr | None:
        match node:
            case ast.Constant(value) if value is not None and value is not ...:
                return ast.Name(f"builtins.{type(value).__name__}")
            case ast.JoinedStr():
                return ast.Name("builtins.str")
            case ast.UnaryOp(ast.Not()) | ast.Compare():
                return ast.Name("builtins.bool")
            case ast.UnaryOp(operand=operand):
                return self._of(operand)
            case ast.BinOp():
                return self._of_arithmetic(node)
            case ast.IfExp(_, first, second) | ast.BoolOp(_, [first, second]):
                return self._of_choice(first, second)
            case ast.Tuple(items) if 0 < len(items) <= _LONGEST_EXACT_TUPLE:
                types = [self._of(item) or ast.Name(ANY) for item in items]
                is_exact = not any(isinstance(item, ast.Starred) for item in items)
                return generic("builtins.tuple", *types) if is_exact else None
            case ast.Tuple(items):
                return generic("builtins.tuple", self._common(items), ast.Constant(...))
            case ast.List(items) | ast.Set(items):
                return generic(_CONTAINERS[type(node)], self._common(items))
            case ast.Dict(keys, values):
                known_keys = [key or ast.Constant(None) for key in keys]
                return generic("builtins.dict", self._common(known_keys), self._common(values))
            case ast.ListComp() | ast.SetComp() | ast.DictComp():
                return ast.Name(_CONTAINERS[type(node)])
            case ast.Call():
                return self._of_call(node)
        return self._of_name(name, node.lineno) if (name := dotted_name(node)) else None

    def _common(self, items: list[ast.expr]) -> ast.expr:
        types = [self._of(item) or ast.Name(ANY) for item in items]
        return types[0] if len(set(map(ast.dump, types))) == 1 else ast.Name(ANY)

    def _of_arithmetic(self, node: ast.BinOp) -> ast.expr | None:
        kinds = {dotted_name(self._of(side)) for side in (node.left, node.right)}
        if kinds == {"builtins.str"}:
            return ast.Name("builtins.str")
        if kinds <= {"builtins.int", "builtins.float"}:
            is_float = "builtins.float" in kinds or isinstance(node.op, ast.Div)
            return ast.Name("builtins.float" if is_float else "builtins.int")
        return None

    def _of_choice(self, first: ast.expr, second: ast.expr) -> ast.expr | None:
        members: list[ast.expr] = []
        for branch in (first, second):
            if isinstance(branch, ast.Constant) and branch.value is None:
                members.append(branch)
            else:
                # `x or y` and `y if x is None else x` are there to get rid of None.
                members.append(_without_none(self._of(branch) or ast.Name(ANY)))
        return union(members)

    @cached_property
    def _locals(self) -> dict[str, list[ast.stmt]]:
        return bindings(self.method.body) if self.method else self.scope.members

    def _of_name(self, name: str, line: int) -> ast.expr | None:
        declared = {p.arg: p.annotation for p in parameters(self.method)} if self.method else {}
        if annotation := declared.get(name):
            return self._of_parameter(name, self.scope.annotation(annotation), line)
        if name in declared:
            return None
        if name in self._locals:
            return self.of_statement(self._locals[name][0], name)
        if (first := name.partition(".")[0]) in declared or first in self._locals:
            return None
        scope, statements = self.scope.definition(name)
        if not statements:
            return None
        if isinstance(statements[0], ast.ClassDef):
            return generic("builtins.type", ast.Name(scope.inside(statements[0]).dotted))
        if scope.classes and any("Enum" in ast.dump(base) for base in scope.classes[-1].bases):
            return ast.Name(scope.dotted)
        inference = Inference(scope, depth=self.depth)
        return inference.of_statement(statements[0], name.rpartition(".")[2])

    def _of_parameter(self, name: str, annotation: ast.expr, line: int) -> ast.expr | None:
        assert self.method
        if self.method.args.vararg and name == self.method.args.vararg.arg:
            return generic("builtins.tuple", annotation, ast.Constant(...))
        if self.method.args.kwarg and name == self.method.args.kwarg.arg:
            return generic("builtins.dict", ast.Name("builtins.str"), annotation)
        is_tested = any(
            name in map(dotted_name, ast.walk(statement.test))
            for statement in reachable(self.method.body)
            if isinstance(statement, ast.If | ast.Assert) and statement.lineno < line
        )
        if len(union_members(annotation)) == 1 or not (is_tested or name in self._locals):
            return annotation
        # By now the method may have replaced None, or settled on one of several forms.
        settled = _without_none(annotation)
        return loosened(settled) if len(union_members(settled)) == 1 else None

    def _of_call(self, call: ast.Call) -> ast.expr | None:
        callee = head_name(call.func)
        if callee is None or callee.partition(".")[0] in self._locals:
            return None
        name = self.scope.qualify(callee) or ""
        scope, statements = self.scope.definition(callee)
        if typing_name(name) == "cast":
            return self.scope.annotation(call.args[0])
        if name in ("copy.copy", "copy.deepcopy"):
            return self._of(call.args[0])
        if statements and isinstance(statements[0], Function):
            functions = [s for s in statements if isinstance(s, Function) and s.returns]
            results = union(scope.returns(f) or ast.Name(ANY) for f in functions or [statements[0]])
            return results if len(functions) == 1 or isinstance(results, ast.Name) else None
        if name in _RESULT_OF:
            return ast.Name(_RESULT_OF[name])
        is_class = bool(statements) or name.rpartition(".")[2][:1].isupper()
        return (
            self.scope.annotation(call.func) if is_class and self.scope.is_type(call.func) else None
        )

    def _is_bound(self, annotation: ast.expr) -> bool:
        """Whether the type variables in a type, if any, belong to the enclosing class."""
        bases = self.scope.classes[-1].bases if self.scope.classes else []
        bound = {n.id for base in bases for n in references(self.scope.outer.annotation(base))}
        library = self.scope.library
        for reference in references(annotation):
            if typing_name(reference.id) in ("Self", "TypeIs", "TypeGuard"):
                return False
            origin, _ = split_reference(reference.id, library.modules)
            match library.statements(origin):
                case [ast.Assign(value=ast.Call()), *_] if reference.id not in bound:
                    return False
        return True
