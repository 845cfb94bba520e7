"""Makes the classes of `torch.return_types` generic in the dtype of each field."""

import ast
from copy import deepcopy

from typedtorch.stub_generator.typed.layout import Views, declarations, parse
from typedtorch.stub_generator.typed.results import result_form


def field_counts(module: ast.Module) -> dict[str, int]:
    """The classes whose fields are all tensors."""
    forms = {
        line.name: result_form(ast.unparse(line.bases[0]), {})
        for line in module.body
        if isinstance(line, ast.ClassDef) and line.bases
    }
    return {name: form.width for name, form in forms.items() if form and not form.is_variadic}


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def generic_named_tuples(module: ast.Module, counts: dict[str, int]) -> dict[str, Views]:
    variables = [f"_Field{at}_co" for at in range(max(counts.values()))]
    views = {
        name: Views(
            parse(f'{name} = _t.TypeVar("{name}", bound=_t.DType, covariant=True, default=_t.Any)')
        )
        for name in variables
    }
    plain = declarations(module)
    for name, count in counts.items():
        generic = deepcopy(plain[name][0])
        assert isinstance(generic, ast.ClassDef)
        fields = [f"_t.Tensor[{variable}]" for variable in variables[:count]]
        generic.bases = [_expression(f"tuple[{', '.join(fields)}]")]
        getters = (line for line in generic.body if isinstance(line, ast.FunctionDef))
        for getter, field in zip(getters, fields, strict=False):
            getter.returns = _expression(field)
        views[name] = Views([generic])
    return views
