"""Makes `typedtorch.X` mean `torch.X`, importing torch only once a name is asked for.

Most modules are torch's own objects under a second name. The few that hold a wrapper, or lead to
one, are overlays.
"""

import importlib
import importlib.util
import sys
from _thread import allocate_lock
from collections.abc import Callable, Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from typedtorch.runtime.exports import ADDITIONS, ALL_WRAPPERS, OVERLAID

# Tools probe every module for other special names, which is no reason to import torch.
_TORCH_SPECIAL_NAMES = frozenset({"__all__", "__config__", "__future__", "__version__"})
_covering = allocate_lock()


def attach() -> None:
    """Turn the `typedtorch` package into the facade. Reloading the package changes nothing."""
    root = sys.modules["typedtorch"]
    if type(root) is ModuleType:
        root.__class__ = _Unloaded
        sys.meta_path.insert(0, _AliasImporter())


class _Unloaded(ModuleType):
    """The `typedtorch` package until one of torch's names is used."""

    def __getattr__(self, name: str) -> object:
        if not _needs_torch(name):
            raise AttributeError(f"module 'typedtorch' has no attribute {name!r}")
        _load(self)
        return getattr(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        if _needs_torch(name):
            _load(self)
            setattr(self, name, value)
        else:
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        _load(self)
        return dir(self)


def _needs_torch(name: str) -> bool:
    if name.startswith("__"):
        return name in _TORCH_SPECIAL_NAMES
    # `from typedtorch import cli` asks for the attribute before it imports the module.
    return not _is_own_module(name)


@cache
def _is_own_module(name: str) -> bool:
    # Files named after a module of torch are there for type checkers only.
    torch_spec = importlib.util.find_spec("torch")
    torch_path = (torch_spec.submodule_search_locations if torch_spec else None) or []
    in_package = PathFinder.find_spec(name, sys.modules["typedtorch"].__path__)
    return in_package is not None and PathFinder.find_spec(name, torch_path) is None


def _import_torch() -> ModuleType:
    if "torch" not in sys.modules and importlib.util.find_spec("torch") is None:
        raise ModuleNotFoundError(
            "typedtorch needs torch to run a program, and does not install it; "
            "choose a build at https://pytorch.org/get-started",
            name="torch",
        )
    torch = importlib.import_module("torch")
    importlib.import_module("typedtorch.versions").require_torch(torch.__version__)
    return torch


def _load(root: ModuleType) -> None:
    if type(root) is not _Unloaded:
        return
    torch = _import_torch()
    from typedtorch.runtime import overlay, subscription

    subscription.install()
    _alias_loaded_modules()
    adapters = _adapters(torch)
    with _covering:
        if type(root) is _Unloaded:
            overlay.cover(root, torch, adapters, ADDITIONS, _is_own_module)


def _adapters(module: ModuleType) -> dict[str, Callable[[Any], object]]:
    """For each name that differs under `typedtorch`, what turns torch's value into ours."""
    from typedtorch.runtime.wrappers.standing_in import adapters_of

    children = (name.rpartition(".") for name in OVERLAID)
    submodules = {child: _alias for parent, _, child in children if parent == module.__name__}
    if module.__name__ not in ALL_WRAPPERS:
        return {**submodules}
    return {
        **submodules,
        **adapters_of(importlib.import_module(ALL_WRAPPERS[module.__name__]), module),
    }


@cache
def _overlay(module: ModuleType) -> ModuleType:
    from typedtorch.runtime.overlay import cover

    spec = ModuleSpec(f"typed{module.__name__}", None)
    spec.submodule_search_locations = getattr(module, "__path__", None)
    overlay = importlib.util.module_from_spec(spec)
    vars(overlay).update(__doc__=module.__doc__, __file__=module.__file__)
    cover(overlay, module, _adapters(module), {})
    return overlay


def _alias(value: Any) -> Any:
    """The overlay of one of torch's submodules, if it has one. Anything else gives itself."""
    return _overlay(value) if type(value) is ModuleType and value.__name__ in OVERLAID else value


def _alias_loaded_modules() -> None:
    # Importing a module binds it in its parent, which would turn a function such as
    # `torch.nn.utils.weight_norm` into a module. Names found in `sys.modules` are not imported.
    for name, module in sys.modules.copy().items():
        if name.startswith("torch."):
            sys.modules.setdefault(f"typed{name}", _alias(module) if name in OVERLAID else module)


class _AliasImporter:
    """Finds and loads `typedtorch.X` by importing `torch.X`."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith("typedtorch.") or _is_own_module(name.split(".")[1]):
            return None
        _import_torch()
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
        _load(sys.modules["typedtorch"])
        _alias_loaded_modules()
