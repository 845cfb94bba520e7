"""The typed view of the stubs: what editors see. mypy keeps torch's plain signatures.

No rule is repeated here. Signatures are derived by asking `typedtorch.rules` about concrete calls.
"""

import ast
from typing import Final

from typedtorch.stub_generator.model import MARKER_MODULE
from typedtorch.stub_generator.typed import members
from typedtorch.stub_generator.typed.layout import add_views, find_class
from typedtorch.stub_generator.typed.named_tuples import field_counts, generic_named_tuples
from typedtorch.stub_generator.typed.names import bound_names, link
from typedtorch.stub_generator.typed.ops import op_views
from typedtorch.stub_generator.typed.tables import Tables
from typedtorch.stub_generator.typed.vocabulary import add_vocabulary

_RETURN_TYPES: Final = "torch.return_types"
# Module -> the prefix of its functions in the rule table.
_NAMESPACES: Final = {
    "torch._C._VariableFunctions": "torch",
    "torch.functional": "torch",
    **{f"torch.{name}": name for name in ("nn.functional", "nn.init", "linalg", "fft", "special")},
}


def add_typed_view(modules: dict[str, ast.Module]) -> None:
    """Rewrite the plain stubs in place. `modules` is keyed by module name."""
    tables = Tables()
    counts = field_counts(modules[_RETURN_TYPES])

    def named_tuples_in(module: str) -> dict[str, int]:
        return {
            local: counts[origin.name]
            for local, origin in bound_names(modules[module], module).items()
            if origin.module == _RETURN_TYPES and origin.name in counts
        }

    for name, namespace in _NAMESPACES.items():
        add_views(modules[name], op_views(modules[name], namespace, named_tuples_in(name), tables))

    tensor = find_class(modules["torch._tensor"], "Tensor")
    tensor.bases.insert(0, ast.parse("_t.TensorOf[DType_co, Shape_co]", mode="eval").body)
    methods = op_views(tensor, "Tensor", named_tuples_in("torch._tensor"), tables)
    add_views(tensor, methods | members.tensor_members(tensor))

    add_views(modules[_RETURN_TYPES], generic_named_tuples(modules[_RETURN_TYPES], counts))
    native = modules["torch._C"]
    add_views(native, members.dtype_constants(native) | members.private_dtype_class(native))
    add_views(find_class(modules["torch.nn.modules.module"], "Module"), members.module_members())
    distributions = [name for name in modules if name.startswith("torch.distributions.")]
    for line in (line for name in distributions for line in modules[name].body):
        if isinstance(line, ast.ClassDef):
            add_views(line, members.distribution_members(line))
    add_vocabulary(modules[MARKER_MODULE], tables)

    others = (_RETURN_TYPES, "torch._C", "torch._tensor", "torch.nn.modules.module", MARKER_MODULE)
    for name in (*_NAMESPACES, *distributions, *others):
        link(modules[name], name)
