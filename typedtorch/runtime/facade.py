"""Makes `typedtorch.X` mean `torch.X`, importing torch only once a name is asked for.

Most modules are torch's own objects under a second name. The few that hold a wrapper, or lead to
one, are overlays.
"""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from typedtorch.runtime.exports import ADDITIONS, WRAPPERS
from typedtorch.runtime.overlay import cover

_OVERLAID = frozenset({*WRAPPERS, "torch.nn"})
# Tools probe every module for other special names, which is no reason to import torch.
_TORCH_SPECIAL_NAMES = frozenset({"__all__", "__config__", "__future__", "__version__"})


def attach() -> None:
    """Turn the `typedtorch` package into the facade."""
    vars(sys.modules["typedtorch"]).update(__getattr__=_get_attribute, __dir__=_list_attributes)
    sys.meta_path.insert(0, _AliasImporter())


def _get_attribute(name: str) -> object:
    root = sys.modules["typedtorch"]
    is_probe = name.startswith("__") and name not in _TORCH_SPECIAL_NAMES
    # `from typedtorch import cli` asks for the attribute before it imports the module.
    if is_probe or _is_own_module(name):
        raise AttributeError(f"module 'typedtorch' has no attribute {name!r}")
    _load()
    return getattr(root, name)


def _list_attributes() -> list[str]:
    _load()
    return dir(sys.modules["typedtorch"])


@cache
def _is_own_module(name: str) -> bool:
    # Files named after a module of torch are there for type checkers only.
    torch_spec = importlib.util.find_spec("torch")
    torch_path = (torch_spec.submodule_search_locations if torch_spec else None) or []
    in_package = PathFinder.find_spec(name, sys.modules["typedtorch"].__path__)
    return in_package is not None and PathFinder.find_spec(name, torch_path) is None


@cache
def _load() -> None:
    torch = importlib.import_module("torch")
    importlib.import_module("typedtorch.runtime.subscription").install()
    _alias_loaded_modules()
    cover(sys.modules["typedtorch"], torch, _wrappers("torch"), ADDITIONS, _alias)


def _wrappers(torch_name: str) -> dict[str, object]:
    if torch_name not in WRAPPERS:
        return {}
    module = importlib.import_module(WRAPPERS[torch_name])
    return {name: getattr(module, name) for name in module.__all__}


@cache
def _overlay(module: ModuleType) -> ModuleType:
    spec = ModuleSpec(f"typed{module.__name__}", None)
    spec.submodule_search_locations = getattr(module, "__path__", None)
    overlay = importlib.util.module_from_spec(spec)
    vars(overlay).update(__doc__=module.__doc__, __file__=module.__file__)
    cover(overlay, module, _wrappers(module.__name__), {}, _alias)
    return overlay


def _alias(module: ModuleType) -> ModuleType:
    """The module that stands for one of torch's under `typedtorch`."""
    name = module.__name__
    return _overlay(module) if name in _OVERLAID and name != "torch" else module


def _alias_loaded_modules() -> None:
    # Importing a module binds it in its parent, which would turn a function such as
    # `torch.nn.utils.weight_norm` into a module. Names found in `sys.modules` are not imported.
    for name, module in sys.modules.copy().items():
        if name.startswith("torch."):
            alias = _overlay(module) if name in _OVERLAID else module
            sys.modules.setdefault(f"typed{name}", alias)


class _AliasImporter:
    """Finds and loads `typedtorch.X` by importing `torch.X`."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith("typedtorch.") or _is_own_module(name.split(".")[1]):
            return None
        importlib.import_module("torch")
        torch_name = name.removeprefix("typed")
        if torch_name not in sys.modules and importlib.util.find_spec(torch_name) is None:
            return None
        # Not declared a `Loader`, because `importlib.abc` takes 13 ms to import.
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Ask for a placeholder: a module returned from here would have its spec overwritten."""

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        real = importlib.import_module(name.removeprefix("typed"))
        sys.modules[name] = _alias(real)
        _load()
        _alias_loaded_modules()
