"""Arrays, lists, tuples and numbers that are taken for tensors, and the reverse."""

import ast
from typing import Final

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.findings.log import place_of
from typedtorch.analysis.findings.report import Note
from typedtorch.analysis.interpreter import exceptions
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.hierarchy import IMAGE
from typedtorch.analysis.models.pytorch.applications import leaves_of
from typedtorch.analysis.models.registry import words
from typedtorch.analysis.values.atoms import (
    ANY_REAL,
    DEVICE,
    Library,
    Number,
    Record,
    Repeated,
    Size,
    Value,
    kinds_of,
)
from typedtorch.analysis.values.containers import Dict, List
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.tensors import Array, Tensor, is_informative
from typedtorch.rules import Form
from typedtorch.rules.sizes import exceeds, name_shape

# These methods are found on none of the others.
_OF_TENSORS: Final = words(
    """to cpu cuda detach numpy backward float double half long bool unsqueeze permute contiguous
    dim clone expand expand_as view_as type_as masked_fill masked_fill_ softmax topk numel"""
)
_ALSO_OF_ARRAYS: Final = words("shape size view reshape transpose squeeze mean sum item dtype")
_NO_METHODS: Final = {
    "astype": "use `.to(dtype)`",
    "copy": "use `.clone()`",
    "shape": "write `.shape[0]` or `.size(0)`",
}
_TENSOR_PARAMETERS: Final = words("input x1 input1 query condition")
_FURTHER_TENSORS: Final = words("other index mask target weight mat2")
_TAKING_TENSOR_PAIRS: Final = words("maximum minimum")
# These leave their later operands to operators, which take arrays.
_TAKING_ARRAYS: Final = words("gaussian_nll_loss multilabel_soft_margin_loss")
_SEQUENCES: Final = frozenset({Array, List})
_TAKING_LISTS: Final = words("cat concat concatenate stack hstack vstack pad_sequence")
# A number may be the first operand of these.
_TAKING_NUMBERS: Final = words(
    """add sub subtract mul multiply div divide true_divide floor_divide remainder pow float_power
    xlogy xlog1py zeta bucketize result_type bitwise_and bitwise_or bitwise_xor bitwise_left_shift
    bitwise_right_shift"""
)
_COPYING: Final = words("tensor as_tensor Tensor FloatTensor DoubleTensor LongTensor")
# NumPy hands these to the tensor's own method, with keywords that it does not take.
_REDUCING: Final = words("sum mean max min amax amin std var prod any all")
_MISSING: Final = {
    "grad": ("torch-grad", "only a leaf that requires grad is given a gradient"),
    "bias": ("torch-dtype", "this layer is built without one, so test for None first"),
}
_PLACEHOLDERS: Final = (-1, 0, 1)
_PICK: Final = "take one of its items, or stack them"
_CONVERT: Final = "convert it with `torch.as_tensor`"


def check_operands(frame: Frame, op: str, form: Form, arguments: Arguments) -> bool:
    """Whether the call of a function or a layer fails for the kind of an argument."""
    name, first = form.name, arguments.get(0)
    if type(first) is Tensor and name not in _TAKING_LISTS and name != "from_numpy":
        return _require_further_tensors(frame, form, arguments)
    if op.startswith(("Tensor.", "einops.")) or not arguments.positional:
        return False
    if name == "from_numpy":
        return _require_array(frame, first)
    if name in _COPYING:
        return _require_numbers(frame, form, first)
    if name in _TAKING_LISTS:
        return _require_tensors(frame, form, first)
    if first is None and op.startswith("nn.init."):
        check_missing(frame, form.title, *getattr(frame.node, "args", ())[:1])
    parameter = form.overloads[0].signature.names[:1]
    is_layer = op.startswith("nn.") and op[3].isupper()
    if not is_layer and _TENSOR_PARAMETERS.isdisjoint(parameter):
        return False
    if first is None and frame.run.has_silent_forward:
        message = f"{form.title} needs a tensor, but it is given None; let `forward` return one"
        return report(frame, message, first)
    may_be_number = kinds_of(first) or (type(first) is Array and not first.facts.rank)
    if may_be_number and (name in _TAKING_NUMBERS or "polynomial" in name):
        return False
    return require_tensor(frame, f"{form.title} needs a tensor, but it is given", first)


def _require_further_tensors(frame: Frame, form: Form, arguments: Arguments) -> bool:
    is_compared = form.name in _TAKING_TENSOR_PAIRS
    if not is_compared and _SEQUENCES.isdisjoint(map(type, arguments)):
        return False
    if form.name.startswith("__") or form.name in _TAKING_ARRAYS:
        return False
    named = zip(form.overloads[0].signature.positional, arguments.positional, strict=False)
    for parameter, value in (*named, *arguments.keywords.items()):
        is_array = type(value) is Array and bool(value.facts.rank) and not form.is_operator
        is_refused = is_array or type(value) is List or (is_compared and kinds_of(value))
        if parameter in _FURTHER_TENSORS and is_refused and _refuses_lists(form):
            operand = "an operand" if form.is_operator else f"`{parameter}`"
            return require_tensor(frame, f"{form.title} needs a tensor, but {operand} is", value)
    return False


def _refuses_lists(form: Form) -> bool:
    """Any object can be tested for equality, and a tensor may count the repeats of a list."""
    return not form.is_operator or form.name in ("add", "sub", "true_divide", "matmul", "pow")


def _require_array(frame: Frame, value: Value) -> bool:
    if type(value) is Tensor and not value.is_presumed:
        return report(frame, "`from_numpy` needs an array, but it is given a tensor", value)
    is_array = type(value) is Array and not value.facts.is_scalar
    return not is_array and require_tensor(
        frame, "`from_numpy` needs an array, but it is given", value
    )


def _require_tensors(frame: Frame, form: Form, given: Value) -> bool:
    need = f"{form.title} needs a list of tensors, but"
    if type(given) is Tensor and not given.is_presumed and form.name != "pad_sequence":
        return report(frame, f"{need} it is given one tensor; write `[a, b]`", given)
    items = given.items if type(given) is List else given
    if type(items) is Repeated:
        items = (items.element,)
    items = items if isinstance(items, tuple) else ()
    return any(require_tensor(frame, f"{need} an item is", item) for item in items)


def _require_numbers(frame: Frame, form: Form, data: Value) -> bool:
    """Each tensor in a list is read as one number."""
    for item in leaves_of(data) if isinstance(data, List | tuple) else ():
        sizes = item.facts.shape if type(item) is Tensor else ()
        if any(size is not ... and exceeds(size, 1) for size in sizes):
            found = f"an item is a tensor of shape {name_shape(sizes)}"
            message = f"{form.title} needs a list of numbers, but {found}; use `torch.stack`"
            return report(frame, message, item, "torch-size")
    return False


def check_dataset(frame: Frame, columns: tuple[Value, ...]) -> None:
    for each in columns:
        if isinstance(each, Array | List):
            require_tensor(frame, "`TensorDataset` needs tensors, but it is given", each)


def check_state(frame: Frame, layer: str, state: Value) -> None:
    """Only an LSTM has two states. It takes the first two rows of a lone tensor for them."""
    if layer != "nn.LSTM" and isinstance(state, tuple):
        report(frame, f"`{layer}` needs one tensor as its state, but it is given a tuple", state)
    elif layer == "nn.LSTM" and type(state) is Tensor and state.facts.shape[:-2] == (1,):
        report(frame, "`nn.LSTM` needs a pair of tensors as its state, but it is given one", state)


def check_stored(frame: Frame, value: Value) -> None:
    if isinstance(value, List | tuple) or (type(value) is Array and value.facts.rank):
        require_tensor(frame, "indexed assignment needs a tensor, but the value is", value)


def check_numpy_call(frame: Frame, name: str, first: Value) -> bool:
    function = name.removeprefix("numpy.")
    if function not in _REDUCING or not is_surely_tensor(first):
        return False
    message = f"`np.{function}` needs an array, but it is given a tensor"
    return report(frame, f"{message}; use torch's own, or call `.numpy()` first", first)


def lacks(owner: Value, name: str) -> bool:
    """Whether it is a tensor's attribute, which this array, number or container does not have."""
    if type(owner) is Array or is_image(owner):
        return name in _OF_TENSORS
    is_plain = isinstance(owner, List | Dict | tuple | Repeated) and type(owner) is not Size
    is_number = type(owner) is Number and owner.kinds <= ANY_REAL.kinds and owner.is_free
    return (is_plain and name in _ALSO_OF_ARRAYS) or (
        (is_plain or is_number) and name in _OF_TENSORS
    )


def check_attribute(frame: Frame, owner: Value, name: str) -> None:
    if owner is None:
        return check_missing(frame, f"`.{name}`", getattr(frame.node, "value", None))
    # A dict may be an `OrderedDict`, which takes any attribute.
    is_set = isinstance(owner, Dict) and f".{name} = " in frame.code.text
    if lacks(owner, name) and not is_set and frame.code.uses_torch and not _is_probing(frame):
        require_tensor(frame, f"`.{name}` needs a tensor, but this is", owner)
    return None


def check_missing(frame: Frame, title: str, *operands: ast.AST | None) -> None:
    """An operand is None. Unless torch's own attribute gave that, it may be a placeholder."""
    for operand in operands if frame.run.is_reached and not _is_probing(frame) else ():
        match operand:
            case ast.Attribute(owner, "grad" | "bias" as name) if ast.unparse(owner) != "self":
                code, cause = _MISSING[name]
                report(frame, f"{title} needs a tensor, but `.{name}` is None; {cause}", None, code)


def check_method(frame: Frame, tensor: Tensor, name: str) -> None:
    if name in _NO_METHODS and is_surely_tensor(tensor) and not _is_probing(frame):
        message = f"a tensor has no method `{name}`; {_NO_METHODS[name]}"
        frame.node = getattr(frame.node, "func", frame.node)
        report(frame, message, tensor)


def check_indexed_size(frame: Frame, tensor: Value) -> None:
    if is_surely_tensor(tensor):
        report(frame, "a tensor's `size` is a method; write `.size(0)` or `.shape[0]`", tensor)


def check_array_method(frame: Frame, array: Array, name: str, arguments: Arguments) -> None:
    """An array's `size` is a number, and its `view` takes a dtype."""
    if frame.code.uses_torch and (
        name == "size" or (name == "view" and kinds_of(arguments.get(0)))
    ):
        frame.node = getattr(frame.node, "func", frame.node)
        require_tensor(frame, f"`.{name}()` needs a tensor, but this is", array)


def check_arithmetic(frame: Frame, operand: Value) -> None:
    """As when the values of `max(dim)` are meant."""
    if type(operand) is Record and operand.cls is None and "indices" in operand.fields:
        require_tensor(frame, "arithmetic needs a tensor, but an operand is", operand)


def _is_probing(frame: Frame) -> bool:
    return exceptions.is_expected(frame, "AttributeError")


def is_surely_tensor(value: Value) -> bool:
    """Other libraries have methods of the same names, so it must be known where it was made."""
    return type(value) is Tensor and not value.is_presumed and value.device is not DEVICE


def is_image(value: Value) -> bool:
    return type(value) is Instance and type(value.cls) is Library and value.cls.name == IMAGE


def require_tensor(frame: Frame, claim: str, value: Value) -> bool:
    found = _describe(value)
    return found is not None and report(frame, f"{claim} {found}", value)


def _describe(value: Value) -> str | None:
    """What it is in place of a tensor, with the repair. None if it may be a tensor."""
    match value:
        case Array():
            return f"a NumPy {'scalar' if value.facts.is_scalar else 'array'}; {_CONVERT}"
        case Record() if Tensor in map(type, value[:1]) and not is_informative(value[0]):
            return None  # It may come from another library's `max(dim=...)`.
        case () | List(items=()):
            return None  # It is mostly a placeholder.
        case Record(fields=(first, *_)):
            return f"a tuple of results; take one of them, such as `.{first}`"
        case tuple() | Repeated() | List(kind="builtins.list"):
            kind = "list" if type(value) is List else "tuple"
            has_tensors = Tensor in map(type, leaves_of(value))
            return f"a {kind}; {_PICK if has_tensors else _CONVERT}"
        case Dict() if type(value) is Dict:
            return "a dict; take one of its values"
        case Instance() if is_image(value):
            return "a PIL image; convert it with `ToTensor`"
        case Instance(cls=Library(name=name), is_module=True):
            return f"the layer `{name.removeprefix('torch.')}`; build it first, and then call it"
    return f"a Python number; {_CONVERT}" if kinds_of(value) else None


def report(frame: Frame, message: str, value: Value, code: str = "torch-dtype") -> bool:
    # Code that takes several kinds of value tells them apart in ways that may not be decided.
    run = frame.run
    if run.is_guessing or run.guesses_in_calls or _may_be_otherwise(frame, value):
        return False
    site = value.dtype_site if type(value) is Array else None
    is_elsewhere = site and place_of(site)[:2] != place_of(frame.site)[:2]
    notes = [Note(place_of(site), "the array comes from here")] if site and is_elsewhere else []
    reporting.report(frame, code, message, notes=notes)
    return True


def _may_be_otherwise(frame: Frame, value: Value) -> bool:
    """Parameters that get tensors are often hinted as arrays, lists or numbers.

    Code that is not seen may also fill in a placeholder, or convert a stored array.
    """
    given = frame.node.args if type(frame.node) is ast.Call else ()
    if type(value) in (int, float) and value in _PLACEHOLDERS:
        return ast.Constant not in map(type, given)
    while frame.caller is not None:
        frame = frame.caller
    if frame.function is None:
        return False
    start = frame.function.node
    if type(value) is Array and not frame.run.is_reached:
        line = getattr(value.dtype_site and value.dtype_site.node, "lineno", 0)
        if not start.lineno <= line <= (start.end_lineno or 0):
            return True
    hints = (each.annotation for each in (*start.args.args, *start.args.kwonlyargs))
    return not all(ast.unparse(hint).endswith("Tensor") for hint in hints if hint)
