"""Where the stubs depart from torch's own annotations."""

import ast
from typing import Final

from typedtorch.stub_generator import fragments
from typedtorch.stub_generator.model import (
    Function,
    Origin,
    Stub,
    Stubs,
    by_name,
    renamed,
    set_body,
    update_members,
)
from typedtorch.stub_generator.returns import add_return_types
from typedtorch.stub_generator.widening import widen

_TENSOR_BASE: Final = Origin("torch._C", "TensorBase")

_UNIQUE: Final = """
@overload
def {name}({first}, {options} return_inverse: Literal[False] = False,
           return_counts: Literal[False] = False, dim: Any = None) -> Tensor: ...
@overload
def {name}({first}, {options} return_inverse: Any = False,
           return_counts: Any = False, dim: Any = None) -> Any: ...
"""


def _unique(first: str, indent: str = "") -> str:
    text = _UNIQUE.format(name="unique", first=first, options="sorted: Any = True,")
    text += _UNIQUE.format(name="unique_consecutive", first=first, options="")
    return text.replace("\n", f"\n{indent}")


# Module -> declarations that replace torch's, or add to its classes.
_DECLARATIONS: Final = {
    "torch._C": """
class dtype(Generic[DType_co]):
    def __eq__(self, other: object, /) -> bool: ...
    def __ne__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
""",
    "torch._tensor": f"""
class Tensor(Generic[DType_co, Shape_co]):
    @property
    def shape(self) -> Size: ...
    def item(self) -> float | Any: ...
    def cfloat(self) -> Tensor: ...
    def cdouble(self) -> Tensor: ...
    def __ipow__(self, other: Tensor | complex) -> Tensor: ...
    {_unique("self", indent="    ")}
""",
    "torch.functional": f"""
def lu(A: Tensor, pivot: bool = True, get_infos: bool = False, out: Any = None) -> Any: ...
{_unique("input: Tensor")}
""",
    "torch.nn.parameter": "class Parameter(Tensor[DType_co, Shape_co]): ...",
    "torch.nn.modules.module": """
class Module:
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
""",
    # Reading gives the modules' own type. Writing takes any module, as it does in torch.
    "torch.nn.modules.container": """
_Module_co = TypeVar(
    "_Module_co",
    bound=torch.nn.modules.module.Module,
    covariant=True,
    default=torch.nn.modules.module.Module,
)
class Sequential:
    def __getitem__(self, idx: slice | int) -> torch.nn.modules.module.Module: ...
class ModuleList(torch.nn.modules.module.Module, Generic[_Module_co]):
    @overload
    def __getitem__(self, idx: slice) -> ModuleList[_Module_co]: ...
    @overload
    def __getitem__(self, idx: int) -> _Module_co: ...
    def __iter__(self) -> Iterator[_Module_co]: ...
class ModuleDict(torch.nn.modules.module.Module, Generic[_Module_co]):
    def __getitem__(self, key: str) -> _Module_co: ...
    def items(self) -> collections.abc.ItemsView[str, _Module_co]: ...
    def values(self) -> collections.abc.ValuesView[_Module_co]: ...
""",
    "torch.utils.data.dataloader": """
_Batch_co = TypeVar("_Batch_co", covariant=True, default=Any)
class DataLoader(Generic[_T_co, _Batch_co]):
    def __iter__(self) -> _BaseDataLoaderIter[_Batch_co]: ...
class _BaseDataLoaderIter(Generic[_Batch_co]):
    def __iter__(self) -> Self: ...
    def __next__(self) -> _Batch_co: ...
""",
}


def repair(stubs: Stubs) -> None:
    _fold_tensor_base(stubs)
    _define_renamed_functions(stubs)
    for module, text in _DECLARATIONS.items():
        fragments.merge(stubs[module], fragments.parse(text, module))
    tensor = stubs["torch._tensor"].find_class("Tensor")
    assert tensor
    methods = by_name(tensor.body)
    widen(methods)
    update_members(tensor, methods)
    for module in ("torch._C._VariableFunctions", "torch.functional", "torch.nn.functional"):
        widen(stubs[module].declarations)
    add_return_types(stubs)


def name_fields(stub: Stub) -> None:
    """Declare `__match_args__`, which is also how the plugin learns the order of the fields."""
    for name in list(stub.declarations):
        cls = stub.find_class(name)
        getters = (
            [s for s in cls.body if isinstance(s, Function) and s.decorator_list] if cls else []
        )
        if getters:
            fields = ", ".join(f"Literal[{getter.name!r}]" for getter in getters)
            text = f"class {name}:\n    __match_args__: Final[tuple[{fields}]]"
            fragments.merge(stub, fragments.parse(text, stub.name))


def _fold_tensor_base(stubs: Stubs) -> None:
    """One class instead of two, so that each method has one definition and one name."""
    base = stubs[_TENSOR_BASE.module].find_class(_TENSOR_BASE.name)
    tensor = stubs["torch._tensor"].find_class("Tensor")
    assert base and tensor
    members = by_name(base.body)
    for name, statements in by_name(tensor.body).items():
        # The Python side only wraps these, and hides their native signature by doing so.
        is_wrapper = name.startswith("__") or not isinstance(statements[0], Function)
        if name not in members or not is_wrapper:
            members[name] = statements
    set_body(tensor, ast.get_docstring(tensor, clean=False), members)
    tensor.keywords = base.keywords
    stubs[_TENSOR_BASE.module].declarations |= fragments.parse("TensorBase = Tensor", "torch._C")


def _define_renamed_functions(stubs: Stubs) -> None:
    """Give `nn.functional` its own definitions, and every renamed function one under its name."""
    for stub in stubs.values():
        for name, origin in list(stub.exports.items()):
            is_native_layer = (stub.name, origin.module) == ("torch.nn.functional", "torch._C._nn")
            if origin.module in stubs and (is_native_layer or origin.name != name):
                statements = stubs[origin.module].declarations.get(origin.name, [])
                if statements and isinstance(statements[0], Function):
                    stub.declare(name, renamed(statements, name))
