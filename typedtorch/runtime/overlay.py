"""A module that shows one of torch's, with some names replaced or added."""

import importlib
from collections.abc import Callable, Mapping
from types import ModuleType

# Names that torch itself rebinds later, which a copy would miss.
_REBOUND = frozenset({"manual_seed"})


def cover(
    overlay: ModuleType,
    original: ModuleType,
    wrappers: Mapping[str, object],
    additions: Mapping[str, str],
    alias: Callable[[ModuleType], ModuleType],
) -> None:
    """Fill `overlay` with the names of `original`; `additions` are imported when first used.

    Names are copied, since forwarding a lookup costs fifteen times as much. Assignments go
    through to `original`, so that code which patches torch keeps its effect.
    """
    namespace = vars(overlay)
    wrapped = {name: getattr(original, name) for name in wrappers}

    def get_attribute(name: str) -> object:
        if name in additions:
            value = getattr(importlib.import_module(additions[name]), name)
            return namespace.setdefault(name, value)
        value = getattr(original, name)
        return namespace.setdefault(name, alias(value)) if isinstance(value, ModuleType) else value

    def belongs_to_torch(name: str) -> bool:
        return name not in additions and not name.startswith("__")

    class Overlay(ModuleType):
        def __dir__(self) -> list[str]:
            return list({*namespace, *dir(original), *additions})

        def __setattr__(self, name: str, value: object) -> None:
            is_our_module = isinstance(value, ModuleType) and value.__name__.startswith(
                "typedtorch"
            )
            if is_our_module or not belongs_to_torch(name):
                super().__setattr__(name, value)
                return
            undoes_patch = name in wrappers and value is wrappers[name]
            setattr(original, name, wrapped[name] if undoes_patch else value)
            if name in namespace:
                namespace[name] = value

        def __delattr__(self, name: str) -> None:
            if belongs_to_torch(name):
                delattr(original, name)
            namespace.pop(name, None)

    for name, value in vars(original).copy().items():
        if belongs_to_torch(name) and name not in _REBOUND:
            namespace[name] = alias(value) if isinstance(value, ModuleType) else value
    namespace.update(wrappers, __getattr__=get_attribute)
    if hasattr(original, "__all__"):
        namespace["__all__"] = [*original.__all__, *additions]
    overlay.__class__ = Overlay
