"""pandas and scikit-learn, whose numbers are 64 bits wide unless the program narrows them.

A table is known only by the dtypes that its array may have.
"""

from functools import partial
from typing import Final, TypeGuard

from typedtorch.analysis.interpreter import attributes, calls
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.registry import library, model, passes_on, raw_model, words
from typedtorch.analysis.values.atoms import UNKNOWN, Value
from typedtorch.analysis.values.containers import List
from typedtorch.analysis.values.objects import HELD, Instance
from typedtorch.analysis.values.tensors import Array
from typedtorch.dtypes import BOOL, FLOATS, DTypes
from typedtorch.rules.values import ArrayValue

_TABLE: Final = "pandas.<table>"
_INDEXER: Final = "pandas.<indexer>"
_SCALER: Final = "sklearn.<scaler>"
# Set on a table that may be a single column, of which a name picks one cell.
_COLUMN: Final = "<column>"
_DOUBLES: Final = frozenset({"float64"})
_LONGS: Final = frozenset({"int64"})
# An array of text or objects never becomes a tensor.
_PARSED: Final = _DOUBLES | _LONGS | BOOL
_PLAIN_READING: Final = words(
    "filepath_or_buffer sep delimiter header names index_col usecols skiprows nrows encoding"
)
_SCALERS: Final = "StandardScaler MinMaxScaler RobustScaler MaxAbsScaler"


def _new(frame: Frame, kind: str, held: Value) -> Instance:
    made = Instance(frame.heap, library(kind), frame.site)
    made.slots[HELD] = held
    return made


def is_table(value: Value) -> TypeGuard[Instance]:
    return type(value) is Instance and value.cls is library(_TABLE)


def _array_of(table: Instance) -> Value:
    """To set an attribute is to replace a column."""
    return table.slots[HELD] if table.slots.keys() <= {HELD, _COLUMN} else UNKNOWN


@raw_model("pandas", "read_csv read_table")
def _read(frame: Frame, arguments: Arguments) -> Value:
    is_plain = arguments.keywords.keys() <= _PLAIN_READING and not arguments.is_open
    held = Array(ArrayValue(_PARSED), frame.site)
    return _new(frame, _TABLE, held) if is_plain else frame.unknown()


@model(_TABLE, "values", on=Instance, kind="property")
@model(_TABLE, "to_numpy __array__", on=Instance)
def _as_array(frame: Frame, table: Instance, dtype: Value = None) -> Value:
    held = _array_of(table)
    return held if dtype is None else calls.call_method(frame, held, "astype", dtype)


@model(_TABLE, "iloc loc", on=Instance, kind="property")
def _indexer(frame: Frame, table: Instance) -> Value:
    return _new(frame, _INDEXER, table)


@model(f"{_TABLE} {_INDEXER}", "__getitem__", on=Instance)
def _select(frame: Frame, owner: Instance, index: Value, /) -> Value:
    """Some indices pick one cell, so only those that must keep an axis are followed."""
    table = owner if is_table(owner) else owner.slots[HELD]
    parts = index if type(index) is tuple else (index,)
    keeps_axis = any(isinstance(each, slice | List) for each in parts)
    is_column = type(index) is str and owner is table and _COLUMN not in owner.slots
    if not is_table(table) or not (keeps_axis or is_column):
        return frame.unknown()
    part = _new(frame, _TABLE, _array_of(table))
    if is_column or _COLUMN in table.slots or type(index) is tuple:
        part.slots[_COLUMN] = True
    return part


@raw_model(f"{_TABLE} {_INDEXER}", "__setitem__ insert update")
def _write(frame: Frame, arguments: Arguments) -> Value:
    owner = arguments.get(0)
    table = owner if is_table(owner) else getattr(owner, "slots", {}).get(HELD)
    if is_table(table):
        frame.heap.write(table, HELD, UNKNOWN)
    return frame.call_unknown(arguments.rest())


@raw_model(_TABLE, "drop dropna copy head tail sample sort_values")
def _keep(frame: Frame, arguments: Arguments) -> Value:
    table = arguments.get(0)
    if not is_table(table) or "inplace" in arguments.keywords or arguments.is_open:
        return frame.unknown()
    kept = _new(frame, _TABLE, None)
    kept.slots.update(table.slots)
    return kept


@raw_model("sklearn.preprocessing", _SCALERS)
def _make_scaler(frame: Frame, arguments: Arguments) -> Value:
    return _new(frame, _SCALER, None)


@model(_SCALER, "fit_transform transform inverse_transform", on=Instance)
def _scale(frame: Frame, scaler: Instance, given: Value, /) -> Value:
    """Narrow floats stay as they are, and all else becomes float64."""
    array = _array_of(given) if is_table(given) else given
    if type(array) is not Array or not array.facts.dtypes or scaler.slots[HELD] is not None:
        return frame.unknown()
    dtypes = array.facts.dtypes
    shape = array.facts.shape if array.facts.rank == 2 else (None, None)
    widened = dtypes & FLOATS | (frozenset() if dtypes <= FLOATS else _DOUBLES)
    return Array(ArrayValue(widened, shape), frame.site)


@raw_model(_SCALER, "set_output")
def _set_output(frame: Frame, arguments: Arguments) -> Value:
    attributes.set_attribute(frame, arguments.get(0), HELD, UNKNOWN)
    return arguments.get(0)


def _make_samples(targets: DTypes, frame: Frame, arguments: Arguments) -> Value:
    if arguments.keywords.keys() & {"coef", "return_centers", "return_X_y"} or arguments.is_open:
        return frame.unknown()
    features = Array(ArrayValue(_DOUBLES, (None, None)), frame.site)
    return features, Array(
        ArrayValue(targets, (None,) if targets is _LONGS else (...,)), frame.site
    )


passes_on(_SCALER, "fit")
raw_model("sklearn.datasets", "make_classification make_moons make_circles make_blobs")(
    partial(_make_samples, _LONGS)
)
raw_model("sklearn.datasets", "make_regression")(partial(_make_samples, _DOUBLES))
