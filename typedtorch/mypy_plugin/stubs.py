"""Makes sure that torch's types come from typedtorch's stubs."""

from typing import Final

from mypy.nodes import Import, MypyFile

from typedtorch.mypy_plugin.findings import ERROR_CODES
from typedtorch.mypy_plugin.internals import Build
from typedtorch.mypy_plugin.tensor_types import TypeBuilder

# The stubs show torch's plain signatures when mypy takes this name to be true.
SWITCH: Final = "TYPEDTORCH_PLUGIN"


def are_loaded(types: TypeBuilder) -> bool:
    return types.find(f"torch.{SWITCH}") is not None


def require(build: Build, types: TypeBuilder, module: MypyFile) -> None:
    """Stops the run if the module imports torch and gets other types for it, or none."""
    imported = {
        name: statement.line
        for statement in module.imports[::-1]
        if not statement.is_unreachable and not getattr(statement, "relative", 0)
        for name, _ in (statement.ids if isinstance(statement, Import) else [(statement.id, None)])  # type: ignore[attr-defined]
        if name.partition(".")[0] in ("torch", "typedtorch")
    }
    if not imported or are_loaded(types):
        return
    # Its names are empty until it is analyzed, which this module need not wait for.
    if (torch := build.modules.get("torch")) and torch.names:
        cause = (
            f"torch's types come from {torch.path}, which is not typedtorch's torch-stubs. "
            "Uninstall any other torch stubs (pyrefly-torch-stubs, types-torch), then reinstall "
            "typedtorch with pip's --force-reinstall --no-deps"
        )
    elif build.modules.keys().isdisjoint(imported):
        cause = (
            "mypy does not see typedtorch's torch-stubs. Install typedtorch where mypy looks, and "
            "do not hide it with `no_site_packages` or `follow_imports_for_stubs`"
        )
    else:
        return
    line = min(imported.values())
    build.stop(f"Tensor types cannot be checked: {cause}", line, ERROR_CODES["torch-config"])
