"""The names under which a rule is reached: function, method, in-place and operator forms."""

from functools import cache
from importlib import import_module
from typing import Final, NamedTuple

from typedtorch.rules.rule import RULES, Rule

_TABLES: Final = (
    *("creation", "conversion", "indexing", "shaping", "joining", "sampling"),
    *("pointwise", "reduction", "blas", "linalg", "signal"),
    *("nn_layers", "nn_spatial", "nn_losses", "nn_composites", "layouts", "einops"),
)

_NOT_IN_TORCH: Final = ("layer.", "einops.")

# Method name, symbol, and the op that it stands for.
_ARITHMETIC: Final = (
    ("add", "+", "add"),
    ("sub", "-", "sub"),
    ("mul", "*", "mul"),
    ("truediv", "/", "true_divide"),
    ("floordiv", "//", "floor_divide"),
    ("mod", "%", "remainder"),
    ("pow", "**", "pow"),
    ("matmul", "@", "matmul"),
    ("and", "&", "bitwise_and"),
    ("or", "|", "bitwise_or"),
    ("xor", "^", "bitwise_xor"),
    ("lshift", "<<", "bitwise_left_shift"),
    ("rshift", ">>", "bitwise_right_shift"),
)
_OTHER_OPERATORS: Final = (
    ("eq", "==", "eq"),
    ("ne", "!=", "ne"),
    ("lt", "<", "lt"),
    ("le", "<=", "le"),
    ("gt", ">", "gt"),
    ("ge", ">=", "ge"),
    ("neg", "-", "neg"),
    ("pos", "+", "positive"),
    ("invert", "~", "bitwise_not"),
    ("abs", "abs", "abs"),
)
_TITLES: Final = {
    "__getitem__": "indexing",
    "__setitem__": "indexed assignment",
    "__len__": "`len`",
    "__bool__": "use as a truth value",
    **{f"__{kind}__": f"`{kind}`" for kind in ("int", "float", "complex")},
    "__index__": "use as a Python int",
    "__iter__": "iteration",
    "__reversed__": "`reversed`",
}


class Form(NamedTuple):
    """`name` is the op's own, without a namespace; `title` is what messages call this form."""

    name: str
    title: str
    overloads: list[Rule]
    takes_out: bool = False
    is_in_place: bool = False
    is_operator: bool = False
    is_reflected: bool = False


@cache
def rules() -> list[Rule]:
    """The tables load on first use, which keeps them out of a warm run of the checker."""
    for table in _TABLES:
        import_module(f"typedtorch.rules.tables.{table}")
    return RULES


def full_names(name: str) -> tuple[str, ...]:
    if "." not in name:
        return f"torch.{name}", f"Tensor.{name}"
    return (f"nn.functional.{name[2:]}" if name.startswith("F.") else name,)


@cache
def forms() -> dict[str, Form]:
    stated: dict[str, Form] = {}
    for rule in rules():
        for op in (op for name in rule.names for op in full_names(name)):
            name = op.rpartition(".")[2]
            title = _TITLES.get(name, f"`{name}`")
            takes_out = not op.startswith(("Tensor.", "nn.", *_NOT_IN_TORCH)) or name == "normalize"
            stated.setdefault(op, Form(name, title, [], takes_out)).overloads.append(rule)
    derived = {
        f"{op}_": Form(form.name, f"`{form.name}_`", form.overloads, is_in_place=True)
        for op, form in stated.items()
        if op.startswith(("torch.", "Tensor.", "nn.functional.")) and not op.endswith("_")
    }
    for method, symbol, name in (*_ARITHMETIC, *_OTHER_OPERATORS):
        form = Form(name, f"`{symbol}`", stated[f"Tensor.{name}"].overloads, is_operator=True)
        derived[f"Tensor.__{method}__"] = form
        if (method, symbol, name) in _ARITHMETIC:
            derived[f"Tensor.__r{method}__"] = form._replace(is_reflected=True)
            if method != "matmul":
                augmented = form._replace(title=f"`{symbol}=`", is_in_place=True)
                derived[f"Tensor.__i{method}__"] = augmented
    return derived | stated


def form_of(op: str) -> Form | None:
    return forms().get(op)


def has_rule(op: str) -> bool:
    return op in forms()


def op_names() -> list[str]:
    """Every name in torch that has a rule, and forms that it lacks, such as `torch.view`."""
    return sorted(op for op in forms() if not op.startswith(_NOT_IN_TORCH))


def parameters(op: str) -> tuple[str, ...]:
    """The parameter names that the rule of `op` reads, the receiver of a method first."""
    names = (name for rule in forms()[op].overloads for name in rule.signature.names)
    return tuple(dict.fromkeys(names))
