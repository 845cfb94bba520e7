"""Functions from dtype to dtype, written as properties of the markers and read by protocols.

`Int64` has a property `_add_float32: Float32`, and the protocol `AddFloat32Gives[R]` asks for
`_add_float32: R`. So one overload of `+` serves every dtype, family and union on its left, and
leaves an unknown dtype unknown. Only operators use these, since nobody reads their signatures.
"""

import ast
import re
from typing import Final, TypeAlias

from typedtorch.dtypes import FAMILIES, MARKERS, DTypes
from typedtorch.stub_generator.typed.probing import EXOTIC

# Marker -> source of the type that it gives. Markers on which the op raises are left out.
Cells: TypeAlias = dict[str, str]

ANY: Final = "_t.Any"
SELF: Final = "_t.Self"
ROWS: Final[dict[str, DTypes]] = FAMILIES | {
    marker: frozenset({dtype}) for dtype, marker in MARKERS.items()
}
_PARENT: Final = {MARKERS[dtype]: name for name, dtypes in FAMILIES.items() for dtype in dtypes}


def family_of(dtypes: DTypes | None) -> str | None:
    return next((name for name, family in FAMILIES.items() if dtypes and dtypes <= family), None)


def marker_for(dtypes: DTypes | None) -> str:
    """The type that admits all of `dtypes` and is accepted wherever one of them is."""
    if dtypes and len(dtypes) == 1:
        return f"_t.{MARKERS[min(dtypes)]}"
    family = family_of(dtypes)
    return f"_t.Some{family}" if family else ANY


def dtype_cells(results: dict[str, DTypes | None], other_family: str | None) -> Cells:
    """A family gives `Self`, which keeps a caller's TypeVar, if each member gives itself.

    So does a family combined with the same `other_family`, as in `x + y` for two `Tensor[F]`.
    """
    cells = {
        row: marker_for(dtypes)
        for row, dtypes in results.items()
        if dtypes or not ROWS[row] <= EXOTIC
    }
    for family in FAMILIES:
        kept = (cells[row] == f"_t.{row}" for row in cells if _PARENT.get(row) == family)
        if cells.get(family) == f"_t.Some{family}" and (family == other_family or all(kept)):
            cells[family] = SELF
    return cells


def is_identity(cells: Cells) -> bool:
    return all(cell in (SELF, f"_t.{row}") for row, cell in cells.items())


def _property(protocol: str, annotation: str) -> list[ast.stmt]:
    name = re.sub("(?<=.)(?=[A-Z])", "_", protocol.removesuffix("Gives")).lower()
    return ast.parse(f"@property\ndef _{name}(self) -> {annotation}: ...").body


class Tables:
    """The tables that signatures have asked for. Ops that agree wherever both run share one."""

    def __init__(self) -> None:
        self._tables: dict[str, Cells] = {}

    def protocol(self, cells: Cells, words: str) -> str:
        """The protocol that reads `cells`. A new one is named after `words`."""
        for name, table in self._tables.items():
            if all(table.get(row, cell) == cell for row, cell in cells.items()):
                table |= cells
                return name
        stem = "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", words))
        while f"{stem}Gives" in self._tables:
            stem += "Also"
        self._tables[f"{stem}Gives"] = dict(cells)
        return f"{stem}Gives"

    def protocols(self) -> list[ast.stmt]:
        classes = []
        for name in self._tables:
            (protocol,) = ast.parse(f"class {name}(_t.Protocol[_t.Result_co]): ...").body
            assert isinstance(protocol, ast.ClassDef)
            protocol.body = _property(name, "_t.Result_co")
            classes.append(protocol)
        return [*classes]

    def properties(self, marker: str) -> list[ast.stmt]:
        """What `marker` must declare because it would inherit something else."""
        declared = ((name, _declared(table, marker)) for name, table in self._tables.items())
        return [line for name, cell in declared if cell for line in _property(name, cell)]


def _declared(table: Cells, marker: str) -> str | None:
    if marker == "DType":
        return ANY
    if marker.startswith("Some"):
        family = marker.removeprefix("Some")
        differs = any(_declared(table, MARKERS[dtype]) for dtype in FAMILIES[family])
        return table.get(family, ANY) if differs else None
    inherited = table.get(_PARENT.get(marker, ""), ANY)
    cell = table.get(marker, inherited)
    return None if cell == inherited or (inherited, cell) == (SELF, f"_t.{marker}") else cell
