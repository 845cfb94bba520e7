"""From an argument as written to the value that rules work on.

A tensor's type is exact, because probes keep it so. The types of other values are not to be
taken at their word unless a user declared them: mypy calls `n` an int after `n = 1; n = 0.5`, and
both items of `[1, 0.5]` floats. Those are traced back to where they were written.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from mypy.literals import literal_hash
from mypy.nodes import (
    ARG_STAR,
    ARG_STAR2,
    ArgKind,
    AssignmentStmt,
    CallExpr,
    ConditionalExpr,
    EllipsisExpr,
    Expression,
    IndexExpr,
    ListComprehension,
    ListExpr,
    MemberExpr,
    NameExpr,
    OperatorAssignmentStmt,
    OpExpr,
    SliceExpr,
    StarExpr,
    StrExpr,
    TupleExpr,
    UnaryExpr,
    Var,
)
from mypy.server.subexpr import get_subexpressions
from mypy.types import CallableType, Instance, Overloaded

from typedtorch.mypy_plugin import numpy_values
from typedtorch.mypy_plugin.bindings import Binding
from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.merging import INT, elements, known_items, merge
from typedtorch.mypy_plugin.python_values import (
    ARITHMETIC,
    arithmetic,
    is_list,
    loosened,
    unless_mutable,
)
from typedtorch.mypy_plugin.scope import Scope
from typedtorch.mypy_plugin.syntax import called_fullname, called_name, constant_number, variable_of
from typedtorch.mypy_plugin.tensor_types import is_mutable
from typedtorch.mypy_plugin.type_reader import TypeReader, of_constant
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import (
    ELLIPSIS,
    NONE,
    UNKNOWN,
    ArrayValue,
    Call,
    DTypeValue,
    Items,
    Many,
    Scalar,
    Size,
    Slice,
    TensorValue,
    Text,
    Value,
)

Argument = tuple[Expression, ArgKind, str | None]

# Bounds the work for one call, which keeps long chains of assignments linear.
_MAX_STEPS: Final = 60
_KEYWORDS: Final = {"True": of_constant(True), "False": of_constant(False), "None": NONE}
_ANY_NUMBER: Final = Scalar(frozenset({"bool", "int", "float", "complex"}))
_UNKNOWN_TENSOR: Final = TensorValue()


def arguments_of(call: CallExpr) -> list[Argument]:
    return list(zip(call.args, call.arg_kinds, call.arg_names, strict=True))


class ExpressionReader:
    def __init__(self, scope: Scope, checker: Checker, types: TypeReader | None = None) -> None:
        self._scope = scope
        self._checker = checker
        self.types = types or TypeReader()
        self._steps = 0
        # Whether a number is an int or a float changes nothing for an unknown tensor's method.
        self._traces_numbers = True
        self._tracing: set[Var] = set()

    def read_call(self, arguments: Sequence[Argument], *, is_method: bool = False) -> Call:
        args: list[Value] = []
        kwargs: list[tuple[str, Value]] = []
        starred: list[Value] = []
        hides_keywords = False
        for expression, kind, name in arguments:
            self._steps = 0
            if kind == ARG_STAR2:
                hides_keywords = True
                continue
            value = self.read(expression)
            if is_method and not args:
                self._traces_numbers = value != _UNKNOWN_TENSOR
            items = known_items(value) if kind == ARG_STAR else (value,)
            if name:
                kwargs.append((name, value))
            elif items is None:
                starred += elements(value)
            else:
                (starred or args).extend(items)
        each = merge(starred) if starred and not hides_keywords else None
        is_open = bool(starred) or hides_keywords
        return Call(tuple(args), tuple(kwargs), is_open, self._scope.shared.state, each)

    def read(self, expression: Expression) -> Value:
        if (written := self._read_literal(expression)) is not None:
            return written
        value = self.types.read(self._checker.type_of(expression))
        if isinstance(value, TensorValue):
            return self._unless_tested(expression, value)
        if isinstance(value, DTypeValue):
            return DTypeValue() if self._tests_of(expression) else value
        if isinstance(value, Size):
            return self._read_size(expression)
        if isinstance(value, Scalar) and not self._traces_numbers:
            return _ANY_NUMBER
        self._steps += 1
        if self._steps > _MAX_STEPS:
            return UNKNOWN
        if isinstance(expression, NameExpr):
            return self._read_name(expression, value)
        if isinstance(expression, ConditionalExpr):
            return merge(map(self.read, (expression.if_expr, expression.else_expr)))
        if isinstance(value, ArrayValue) or (value == UNKNOWN and self._scope.module.uses_numpy):
            array = numpy_values.evaluate(expression, self.read)
            if array or isinstance(value, ArrayValue):
                return array or (value if self._is_declared(expression) else ArrayValue())
        if isinstance(expression, OpExpr):
            return self._combine(expression.op, expression.left, expression.right, value)
        if isinstance(expression, UnaryExpr) and expression.op == "-":
            return arithmetic("-", INT, self.read(expression.expr))
        return value if self._is_declared(expression) else self._doubted(expression, value)

    def _read_literal(self, expression: Expression) -> Value | None:
        if isinstance(expression, NameExpr):
            return _KEYWORDS.get(expression.name)
        if isinstance(expression, (TupleExpr, ListExpr)):
            return self._read_display(expression.items, isinstance(expression, TupleExpr))
        if isinstance(expression, SliceExpr):
            return Slice()
        if isinstance(expression, EllipsisExpr):
            return ELLIPSIS
        if isinstance(expression, StrExpr):
            return Text(expression.value)
        if isinstance(expression, ListComprehension):
            return Many(self.read(expression.generator.left_expr))
        number = constant_number(expression)
        return None if number is None else of_constant(number)

    def _read_display(self, items: list[Expression], is_tuple: bool) -> Value:
        values: list[Value] = []
        is_known = True
        for item in items:
            if isinstance(item, StarExpr):
                unpacked = self.read(item.expr)
                known = known_items(unpacked)
                values += elements(unpacked) if known is None else known
                is_known = is_known and known is not None
            else:
                values.append(self.read(item))
        return Items(tuple(values), is_tuple) if is_known else Many(merge(values), is_tuple)

    def _tests_of(self, expression: Expression) -> list[tuple[bool, bool]]:
        tested = self._scope.tests_of_others
        tests = tested.get(literal_hash(expression), []) if tested else []
        return [(test.dtype, test.rank) for test in tests if test.line <= expression.line]

    def _unless_tested(self, expression: Expression, value: TensorValue) -> TensorValue:
        for dtype, rank in self._tests_of(expression):
            value = TensorValue(
                None if dtype else value.dtypes, of_rank(None if rank else value.rank)
            )
        return value

    def _read_size(self, expression: Expression) -> Value:
        if isinstance(expression, OpExpr) and expression.op == "+":
            left, right = (known_items(self.read(e)) for e in (expression.left, expression.right))
            return Size(of_rank(None if left is None or right is None else len(left + right)))
        return self._scope.size_of(expression) or Size()

    def _read_name(self, name: NameExpr, by_type: Value) -> Value:
        variable = variable_of(name)
        if variable is None:
            return by_type
        owner = self._scope.owner_of(variable)
        bindings = owner.bindings.of_variable.get(variable, [])
        # An annotation outlives an assignment that mypy refuses, so it speaks for one value only.
        if len(bindings) <= 1 and not self._scope.is_inferred(variable):
            return by_type
        if not bindings:
            return unless_mutable(loosened(by_type))
        added = owner.usage.appended(variable) if is_list(by_type) else []
        if added is None or len(added) > _MAX_STEPS or variable in owner.changed_variables:
            return unless_mutable(loosened(by_type))
        if owner is not self._scope and len(bindings) == 1:
            # A global: mypy may not have the types inside its value at hand.
            written = self._read_literal(bindings[0].value) if bindings[0].value else None
            if isinstance(written, Scalar):
                return Scalar(written.kinds)
            return UNKNOWN if added else loosened(by_type)
        if reaching := owner.bindings.reaching(name):
            value = self._read_binding(reaching, by_type)
        else:
            value = self._read_any_of(variable, bindings, by_type)
        if is_list(value) and not is_list(by_type):
            return UNKNOWN
        if added:
            return Many(merge([*elements(value), *map(self.read, added)]))
        if isinstance(value, ArrayValue) and owner.usage.reshapes_arrays:
            return ArrayValue(value.dtypes)
        # Only the flow knows a tensor's dtype.
        return UNKNOWN if isinstance(value, (TensorValue, DTypeValue)) else value

    def _read_binding(self, binding: Binding, by_type: Value) -> Value:
        statement = binding.statement
        if isinstance(statement, OperatorAssignmentStmt):
            before = self.read(statement.lvalue)
            if isinstance(before, ArrayValue):
                return before if before.rank else ArrayValue()
            return arithmetic(statement.op, before, self.read(statement.rvalue))
        is_annotated = isinstance(statement, AssignmentStmt) and statement.unanalyzed_type
        variable = variable_of(binding.target)
        if is_annotated or (statement is None and variable and variable.is_argument):
            return by_type
        if binding.value:
            return self.read(binding.value)
        source = binding.source
        if source and called_fullname(source) == "builtins.range":
            return INT
        if source is None:
            return loosened(by_type)
        return by_type if self._is_declared(source) else self._doubted(source, by_type)

    def _read_any_of(self, variable: Var, bindings: list[Binding], by_type: Value) -> Value:
        if len(bindings) > _MAX_STEPS or variable in self._tracing:
            return UNKNOWN
        self._tracing.add(variable)
        value = merge(self._read_binding(b, by_type) for b in bindings if not b.is_augmented)
        for binding in bindings:
            if isinstance(statement := binding.statement, OperatorAssignmentStmt):
                step = arithmetic(statement.op, value, self.read(statement.rvalue))
                value = merge([value, step])
        self._tracing.remove(variable)
        return value

    def _combine(self, op: str, left: Expression, right: Expression, by_type: Value) -> Value:
        if op in ("and", "or"):
            return merge([self.read(left), self.read(right)])
        if isinstance(by_type, Scalar):
            if op not in ARITHMETIC and by_type.kinds <= {"int", "bool"}:
                return by_type
            return arithmetic(op, self.read(left), self.read(right))
        if isinstance(by_type, (Items, Many)) and op in "+*":
            first, second = self.read(left), self.read(right)
            if op == "*":
                return Many(merge(elements(first)), by_type.is_tuple)
            head, tail = known_items(first), known_items(second)
            if head is not None and tail is not None:
                return Items(head + tail, by_type.is_tuple)
            return Many(merge([*elements(first), *elements(second)]), by_type.is_tuple)
        return loosened(by_type)

    def _is_declared(self, expression: Expression) -> bool:
        """Whether the expression's type comes from an annotation, with no inference between."""
        if isinstance(expression, IndexExpr):
            base = self._checker.type_of(expression.base)
            is_size = isinstance(base, Instance) and base.type.fullname == "torch._C.Size"
            return is_size or self._is_declared(expression.base)
        if isinstance(expression, CallExpr):
            callee = self._checker.type_of(expression.callee)
            if isinstance(callee, Overloaded):
                callee = callee.items[0]
            definition = callee.definition if isinstance(callee, CallableType) else None
            home = definition.fullname if definition else ""
            is_generic = home.startswith(("builtins.", "typing.", "random.", "numpy."))
            return not is_generic or called_name(expression) in ("float", "int", "bool", "len")
        variable = self._variable_named(expression)
        return variable is not None and (not self._scope.is_inferred(variable) or variable.is_final)

    def _variable_named(self, expression: Expression) -> Var | None:
        if isinstance(expression, (NameExpr, MemberExpr)) and isinstance(expression.node, Var):
            return expression.node
        if isinstance(expression, MemberExpr):
            owner = self._checker.type_of(expression.expr)
            symbol = owner.type.get(expression.name) if isinstance(owner, Instance) else None
            node = symbol.node if symbol else None
            if isinstance(node, Var):
                return node
            return Var(expression.name) if node else None  # a property, which is annotated
        return None

    def _doubted(self, expression: Expression, by_type: Value) -> Value:
        if isinstance(expression, MemberExpr):
            stores = self._scope.module.bindings.of_attribute.get(expression.name, [])
            classes = [store.place.enclosing_class for store in stores]
            if len(set(classes)) < len(classes) or (stores and None in classes):
                return UNKNOWN
            return unless_mutable(loosened(by_type))
        return UNKNOWN if self._is_from_changed_container(expression) else loosened(by_type)

    def _is_from_changed_container(self, expression: Expression) -> bool:
        """Whether an untyped value may have been put where mypy infers, say, `list[int]`."""
        for part in get_subexpressions(expression):
            typ, variable = self._checker.type_of(part), self._variable_named(part)
            if variable and typ and is_mutable(typ) and self._scope.is_inferred(variable):
                usage = self._scope.owner_of(variable).usage
                if isinstance(part, MemberExpr) or usage.appended(variable) != []:
                    return True
        return False
