"""The stub-only module of dtype markers and ranks, and the dtype constants that carry them."""

from typedtorch.dtypes import ALIASES, FAMILIES, MARKERS, MAX_RANK
from typedtorch.stub_generator import fragments
from typedtorch.stub_generator.model import MARKER_MODULE, Origin, Stub, Stubs

_FIXED = """
TYPEDTORCH_PLUGIN: Final = False
MYPY: Final = False
class DType: ...
DType_co = TypeVar("DType_co", bound=DType, covariant=True, default=Any)
Shape_co = TypeVar("Shape_co", bound=tuple[int, ...], covariant=True, default=Any)
def untyped(function): ...
class NumPyValue(typing.Protocol):
    @property
    def __array_interface__(self) -> dict[str, Any]: ...
class NumPyScalar(NumPyValue, typing.Protocol):
    @property
    def ndim(self) -> Literal[0]: ...
class DynamicObject(typing.Protocol):
    @property
    def _any_attribute(self) -> Any: ...
"""


def add_markers(stubs: Stubs, torch_version: str) -> None:
    family_of = {dtype: family for family, dtypes in FAMILIES.items() for dtype in dtypes}
    lines = [f"TORCH_VERSION: Final = {torch_version!r}", _FIXED]
    lines += [f"class {family}(DType): ..." for family in FAMILIES]
    lines += [f"class {MARKERS[dtype]}({family_of.get(dtype, 'DType')}): ..." for dtype in MARKERS]
    for family, dtypes in FAMILIES.items():
        members = ", ".join(marker for dtype, marker in MARKERS.items() if dtype in dtypes)
        lines.append(f"class Some{family}({members}): ...")
    for rank in range(MAX_RANK + 1):
        lines.append(f"Rank{rank}: TypeAlias = tuple[{', '.join(['int'] * rank) or '()'}]")
    stubs[MARKER_MODULE] = Stub(MARKER_MODULE, is_package=False)
    fragments.merge(stubs[MARKER_MODULE], fragments.parse("\n".join(lines), MARKER_MODULE))


def type_dtype_constants(stubs: Stubs) -> None:
    """Only those that this release of torch has."""
    for name in (*MARKERS, *ALIASES):
        if name in stubs["torch"]:
            text = f"{name}: dtype[{MARKERS[ALIASES.get(name, name)]}]"
            fragments.merge(stubs["torch._C"], fragments.parse(text, MARKER_MODULE))
            stubs["torch"].declarations.pop(name, None)
            stubs["torch"].exports[name] = Origin("torch._C", name)
