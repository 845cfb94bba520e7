"""A NumPy call's arguments, bound to the parameter names that its rule declares."""

from typedtorch.dtypes import DTypes
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.numpy.data import as_array, as_sequence, size_of
from typedtorch.rules.numpy.dtypes import SPELLINGS, in_numpy
from typedtorch.rules.numpy.shapes import Axis, as_axis
from typedtorch.rules.numpy.unsupported import Unsupported
from typedtorch.rules.shapes.axes import known
from typedtorch.rules.sizes import ANY_SHAPE, Dim, Shape, of_rank
from typedtorch.rules.values import (
    NONE,
    ArrayValue,
    Call,
    DTypeValue,
    Items,
    Many,
    Scalar,
    Size,
    Text,
    Value,
)


def is_plain_data(value: Value) -> bool:
    """NumPy hands other objects, such as tensors and data frames, back to their own methods."""
    return isinstance(value, ArrayValue | Scalar | Items | Many | Size)


class NumpyArguments(Arguments):
    def __init__(self, op: str, values: dict[str, Value], written: Call) -> None:
        super().__init__(op, values, written.state)
        self.written = written

    def array(self, name: str) -> ArrayValue:
        """The argument of a function whose result may be of the argument's own class."""
        if not is_plain_data(self[name]):
            raise Unsupported
        return as_array(self[name])

    def converted(self, name: str) -> ArrayValue:
        """The argument of a function that makes an array of whatever it is given."""
        return as_array(self[name])

    def dtype_or(self, default: DTypes | None) -> DTypes | None:
        match self["dtype"]:
            case DTypeValue(dtypes):
                return in_numpy(dtypes)
            case Text(str(spelling)):
                return SPELLINGS.get(spelling)
        return default if self["dtype"] == NONE else None

    def one_size(self, name: str, default: Dim = None) -> Dim:
        return default if self[name] == NONE else size_of(self[name])

    def as_shape(self, name: str) -> Shape:
        """An argument that lists integers; a lone integer is a list of one."""
        match self[name]:
            case Size(shape):
                return shape
            case Items(items):
                return tuple(map(size_of, items))
            case Scalar() | ArrayValue(rank=0):
                return (size_of(self[name]),)
            case ArrayValue(shape=(int(length),)) if length <= 64:
                return of_rank(length)
        return ANY_SHAPE

    def one_axis(self, name: str = "axis", default: int | None = None) -> Axis:
        return as_axis(self.one_size(name, default))

    def all_axes(self, name: str = "axis") -> tuple[Axis, ...] | None:
        """None if not even their number is known."""
        listed = self.as_shape(name)
        return None if ... in listed else tuple(map(as_axis, known(listed)))

    def pieces(self, name: str) -> tuple[list[ArrayValue], int | None]:
        """The arrays in a sequence, and their number. If that is unknown, one stands for all."""
        match as_sequence(self[name]):
            case Items(()):
                raise Unsupported
            case Items(items):
                return [as_array(item) for item in items], len(items)
            case Many(element):
                return [as_array(element)], None
            case ArrayValue(dtypes, shape) if dtypes:
                return [ArrayValue(dtypes, ANY_SHAPE if ... in shape else shape[1:])], None
        return [ArrayValue()], None
