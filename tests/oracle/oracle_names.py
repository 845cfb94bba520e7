"""The public tensor-returning names of the installed torch.

Run this file after moving to a new torch: it lists the names that need a rule.
"""

import ast
import inspect
import re
import sys
from pathlib import Path

import torch

from typedtorch.rules import has_rule
from typedtorch.rules.unruled import reason_for

TENSOR_PROPERTIES = ("T", "H", "mT", "mH", "data", "real", "imag", "grad")
OTHER_EXITS = ("item", "tolist", "numpy", "shape", "size", "dtype", "__len__", "__setitem__")


def declared_in(stub, class_name=None):
    """The functions in one of torch's own stubs, and whether each may return tensors."""
    body = ast.parse((Path(torch.__file__).parent / stub).read_text()).body
    if class_name:
        body = next(node.body for node in body if getattr(node, "name", None) == class_name)
    found = {}
    for node in body:
        if isinstance(node, ast.FunctionDef):
            returns = ast.unparse(node.returns) if node.returns else "Tensor"
            is_tensor = bool(re.search(r"Tensor|return_types|Self", returns))
            found[node.name] = found.get(node.name, False) or is_tensor
    return found


def may_return_tensors(function):
    annotation = getattr(function, "__annotations__", {}).get("return", "Tensor")
    return "Tensor" in str(annotation)


def members(owner, declared, is_own=lambda function: True):
    for name in dir(owner):
        function = inspect.getattr_static(owner, name, None)
        is_public = not name.startswith("_") or (owner is torch.Tensor and name.endswith("__"))
        if not is_public or not inspect.isroutine(function):
            continue
        if declared.get(name, is_own(function) and may_return_tensors(function)):
            yield name


def defined_in(*modules):
    return lambda function: not inspect.isfunction(function) or function.__module__ in modules


def is_op(function):
    modules = ("torch.functional", "torch._lowrank", "torch._lobpcg", "torch.utils.dlpack")
    is_native = hasattr(torch._C._VariableFunctions, function.__name__)
    return is_native or getattr(function, "__module__", "") in modules


def public_names():
    functions = declared_in("_C/_VariableFunctions.pyi")
    methods = declared_in("_C/__init__.pyi", "TensorBase")
    methods |= dict.fromkeys(set(dir(object)) - {"__eq__", "__ne__"} - set(methods), False)
    dispatchers = ("torch.nn.functional", "torch._jit_internal")
    namespaces = {
        "torch": members(torch, functions, is_op),
        "Tensor": [*members(torch.Tensor, methods), *TENSOR_PROPERTIES, *OTHER_EXITS],
        "nn.functional": members(torch.nn.functional, functions, defined_in(*dispatchers)),
        "nn.init": members(torch.nn.init, {}, defined_in("torch.nn.init")),
        **{name: members(getattr(torch, name), {}) for name in ("linalg", "fft", "special")},
    }
    return sorted({f"{space}.{name}" for space, names in namespaces.items() for name in names})


def names_needing_rules():
    return [op for op in public_names() if not has_rule(op) and not reason_for(op)]


if __name__ == "__main__":
    missing = names_needing_rules()
    print("\n".join(missing) or f"Every name in torch {torch.__version__} has a rule or a reason.")
    sys.exit(bool(missing))
