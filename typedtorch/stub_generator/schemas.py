"""Signatures for the native functions that torch leaves untyped, from their operator schemas."""

import ast
import re
from dataclasses import dataclass, field
from typing import Any, Final

from typedtorch.stub_generator import fragments
from typedtorch.stub_generator.scopes import literal_or_ellipsis

# torch's argument parser also takes NumPy scalars and 0-dim tensors as numbers.
_ACCEPTED: Final = {
    "Tensor": ["Tensor"],
    "List[Tensor]": ["Sequence[Tensor]"],
    "bool": ["bool"],
    "str": ["str"],
    "int": ["SupportsIndex"],
    "float": ["SupportsFloat"],
    "number": ["complex", "SupportsFloat"],
    "List[int]": ["SupportsIndex", "Sequence[SupportsIndex]"],
    "List[float]": ["Sequence[SupportsFloat]"],
    "ScalarType": ["dtype", "type"],
    "Layout": ["torch._C.layout"],
    "MemoryFormat": ["torch._C.memory_format"],
    "Device": ["torch._C.device", "str", "int"],
    "Generator": ["Generator"],
}
_RETURNED: Final = {
    "Tensor": "Tensor",
    "List[Tensor]": "tuple[Tensor, ...]",
    **{name: name for name in ("bool", "int", "float", "str")},
}
# NumPy's spellings, which the parser accepts for every op.
_NUMPY_NAMES: Final = {"dim": "axis", "keepdim": "keepdims"}


@dataclass
class _Parameter:
    name: str
    is_keyword_only: bool
    default: str | None
    types: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        default = f" = {self.default}" if self.default else ""
        return f"{self.name}: {' | '.join(dict.fromkeys(self.types))}{default}"


def _parameter(argument: Any) -> _Parameter:
    kind, is_optional = re.subn(r"^Optional\[(.*)\]$", r"\1", str(argument.real_type))
    types = _ACCEPTED.get(kind.replace("SymInt", "int"), ["Any"]) + ["None"] * is_optional
    default = None
    if argument.has_default_value():
        value = argument.default_value
        default = ast.unparse(literal_or_ellipsis(ast.parse(repr(value), mode="eval").body))
        default = "..." if kind in ("ScalarType", "Layout", "MemoryFormat") and value else default
    name = "input" if argument.name == "self" else argument.name
    return _Parameter(name, argument.kwarg_only, default, types)


def _result(op: str, schema: Any) -> str:
    results = [_RETURNED.get(str(result.type), "Any") for result in schema.returns]
    if len(results) <= 1:
        return results[0] if results else "None"
    is_named = all(result.name for result in schema.returns)
    return f"torch.return_types.{op}" if is_named else f"tuple[{', '.join(results)}]"


def _extra_keywords(parameters: list[_Parameter], out: str | None) -> list[_Parameter]:
    extras = []
    for parameter in parameters:
        if alias := _NUMPY_NAMES.get(parameter.name):
            extras.append(_Parameter(alias, True, "...", parameter.types))
        if extras:
            # Given under its other name, it and those after it are not given by position.
            parameter.default = parameter.default or "..."
    if any(parameter.name == "pin_memory" for parameter in parameters):
        extras.append(_Parameter("requires_grad", True, "False", ["bool"]))
    return [*extras, _Parameter("out", True, "None", [out, "None"])] if out else extras


def declare_native(name: str, op: str, schemas: list[Any], *, is_method: bool) -> list[ast.stmt]:
    """One signature per list of parameter names: overloads that differ in types are united."""
    forms: dict[tuple[str, ...], tuple[list[_Parameter], str]] = {}
    out = None
    for schema in schemas:
        if outputs := [argument for argument in schema.arguments if argument.is_out]:
            out = "Sequence[Tensor]" if outputs[1:] else "Tensor"
            continue
        parameters = list(map(_parameter, schema.arguments))
        key = tuple(parameter.name for parameter in parameters)
        known, _ = forms.setdefault(key, (parameters, _result(op, schema)))
        for parameter, other in zip(known, parameters, strict=True):
            parameter.types = sorted([*parameter.types, *other.types], key="None".__eq__)
            parameter.default = parameter.default or other.default
    lines = []
    for parameters, result in forms.values():
        parameters += _extra_keywords(parameters, None if is_method else out)
        own = [p for p in parameters if not (is_method and p.name == "input")]
        listed = ["self"] * is_method + [str(p) for p in own if not p.is_keyword_only]
        if keywords := [str(p) for p in own if p.is_keyword_only]:
            listed += ["*", *keywords]
        lines += ["@overload"] * (len(forms) > 1)
        lines.append(f"def {name}({', '.join(listed)}) -> {result}: ...")
    return fragments.parse("\n".join(lines), "builtins").get(name, [])
