"""One test for each private name of torch, so that a new release shows which one has moved."""

import importlib
import inspect
import sys
from types import SimpleNamespace
from typing import Any

import pytest
import torch

from typedtorch import Float32, Rank2, Tensor, checked
from typedtorch.runtime.torch_internals import annotations

Floats = Tensor[Float32]


def test_dynamo_marked_constant():
    def theirs(): ...
    def ours(): ...

    torch.compiler.assume_constant_result(theirs)
    assert vars(annotations.run_while_compiling(ours)) == vars(theirs)


def test_torchdynamo_attributes():
    compiled = torch.compile(lambda x: x, backend="eager")
    assert "_torchdynamo_orig_callable" in vars(compiled)
    assert "_torchdynamo_orig_callable" not in vars(checked(compiled))


def test_try_ann_to_type():
    converted = torch.jit.annotations.try_ann_to_type(list[Floats | Tensor[Any]], None)
    assert str(converted) == "List[Tensor]"


def test_create_resolution_callback_from_env():
    resolve = torch._jit_internal.createResolutionCallbackFromEnv(SimpleNamespace(Tensor=Tensor))
    assert resolve("Tensor[Float32 | Int64]") is Tensor
    assert resolve("Tensor[Float32") is None


def test_build_def():
    def identity(x: Tensor[Float32] | None): ...

    assert "Float32" not in str(torch.jit.frontend.get_jit_def(identity, "identity"))


def test_set_code_exec_strategy():
    def inner():
        return torch.ones(1) * torch.compiler.is_compiling()

    @annotations.never_compile_alone
    def outer():
        return inner()

    assert torch.compile(inner, backend="eager")() == 1
    uncompiled = torch.compiler.disable(lambda: outer(), recursive=False)
    assert torch.compile(lambda: uncompiled(), backend="eager")() == 0


def test_get_closure():
    local = 3
    assert torch._jit_internal.get_closure(checked(lambda: local))["local"] == 3


def test_patch_function():
    class Scale(torch.nn.Module):
        @checked
        def forward(self, x: Floats, *, factor=2.0):
            return x * factor

    assert torch.fx.symbolic_trace(Scale())(torch.ones(()), factor=3.0) == 3


def test_schema_tables():
    schemas = sys.modules["torch._library.infer_schema"]
    assert Floats in schemas.SUPPORTED_PARAM_TYPES
    assert Floats in schemas.SUPPORTED_RETURN_TYPES.keys()  # noqa: SIM118
    assert schemas.SUPPORTED_PARAM_TYPES[Floats | None] == "Tensor?"
    assert schemas.SUPPORTED_RETURN_TYPES.get(list[Floats]) == "Tensor[]"


@pytest.mark.skipif(not hasattr(torch.Tag, "out"), reason="torch has no out tag")
def test_infer_out_return_schema():
    def fill(x: Floats, *, out: Floats) -> Floats: ...

    schema = torch.library.infer_schema(fill, mutates_args=["out"], tags=torch.Tag.out)
    assert schema == "(Tensor x, *, Tensor(a1!) out) -> Tensor(a1!)"


def test_call_isinstance():
    variable = importlib.import_module("torch._dynamo.variables.builtin").BuiltinVariable
    assert len(inspect.signature(variable.call_isinstance.__wrapped__).parameters) == 4


def test_call_function_handler_cache():
    """Dynamo may have compiled an `isinstance` before it is patched."""

    class Everything: ...

    def expand(classes):
        return classes is Everything

    compiled = torch.compile(lambda x, cls: x * isinstance(x, cls), backend="eager", fullgraph=True)
    assert compiled(torch.ones(()), SimpleNamespace) == 0
    annotations.trace_isinstance(expand, lambda value, expanded: True)
    assert compiled(torch.ones(()), Everything) == 1


def test_is_typing():
    builder = importlib.import_module("torch._dynamo.variables.builder")
    assert builder.is_typing(Rank2) and builder.is_typing(list[Floats])
    assert not builder.is_typing(list[int])


def test_watching_an_import_leaves_its_loader():
    dynamo = importlib.import_module("torch._dynamo")
    assert type(dynamo.__loader__) is type(dynamo.__spec__.loader) is type(torch.__loader__)
