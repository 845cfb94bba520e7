"""A module that shares the namespace of one of torch's, with some names substituted or added."""

import ctypes
import importlib
import sys
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, Final

# What the import system reads or sets to tell one module from another.
_IDENTITY: Final = (
    "__cached__",
    "__doc__",
    "__file__",
    "__loader__",
    "__name__",
    "__package__",
    "__path__",
    "__spec__",
)
_NOTHING: Final = object()


class Substitute:
    """A name under which an overlay shows `adapt(value)` for whatever value torch has there now."""

    def __init__(self, original: ModuleType, name: str, adapt: Callable[[Any], object]) -> None:
        self._original, self._name, self._adapt = original, name, adapt
        # Each value of torch's that was adapted, with the result.
        self._adapted: list[tuple[object, object]] = []

    def getter(self) -> Callable[[object], object]:
        namespace, name = vars(self._original), self._name
        latest: tuple[object, object] = (_NOTHING, None)

        # This runs on every `typedtorch.nn`, so the usual case is one comparison.
        def get(_overlay: object) -> object:
            nonlocal latest
            value, shown = latest
            try:
                if namespace[name] is value:
                    return shown
            except KeyError:
                pass
            value = getattr(self._original, name)
            shown = self._shown_for(value)
            latest = value, shown
            return shown

        return get

    def _shown_for(self, value: object) -> object:
        for known, shown in self._adapted:
            if known is value:
                return shown
        shown = self._adapt(value)
        if shown is not value:
            self._adapted.append((value, shown))
        return shown

    def assign(self, value: object) -> None:
        """Patch torch. Putting back what the overlay showed restores what torch had."""
        # The import system assigns an overlay before anyone has looked it up.
        self._shown_for(vars(self._original).get(self._name))
        for known, shown in self._adapted:
            if value is known or value is shown:
                setattr(self._original, self._name, known)
                return
        if self._adapt(value) is not value and not isinstance(value, ModuleType):
            # What is assigned through the overlay reads back as itself.
            self._adapted.append((value, value))
        setattr(self._original, self._name, value)


def cover(
    overlay: ModuleType,
    original: ModuleType,
    adapters: Mapping[str, Callable[[Any], object]],
    additions: Mapping[str, str],
    is_own: Callable[[str], bool] = lambda name: False,
) -> None:
    """Make `overlay` a live view of `original`, through which assignments reach `original` too.

    The two share one dictionary, so a lookup costs what it does on torch and is never stale. The
    names in which they differ are properties of the overlay's class, which take precedence:
    `adapters` turn torch's value into ours, `additions` are imported from the given module when
    first used, and the names that `overlay` has already, or that pass `is_own`, stay its own.
    """
    own, shared = vars(overlay), vars(original)
    substitutes = {name: Substitute(original, name, adapt) for name, adapt in adapters.items()}
    if additions:
        own["__all__"] = [*original.__all__, *additions]

    def own_property(name: str) -> property:
        def get(_overlay: object) -> object:
            if name not in own:
                if name not in additions:
                    raise AttributeError(name)
                own[name] = getattr(importlib.import_module(additions[name]), name)
            return own[name]

        return property(get)

    def snapshot(_overlay: object) -> dict[str, object]:
        # Dynamo and `mock.patch` read `__dict__`, and must find what a lookup finds.
        present = (name for name in substitutes if name in shared)
        return shared | own | {name: getattr(overlay, name) for name in present}

    properties = {name: own_property(name) for name in (*_IDENTITY, *own, *additions)}

    class Overlay(ModuleType):
        if sys.version_info >= (3, 14):
            # Lookups in a module would be optimised to read its dictionary, past the properties.
            __getattribute__ = object.__getattribute__

            def __getattr__(self, name: str) -> Any:
                return getattr(original, name)

        def __setattr__(self, name: str, value: object) -> None:
            if name in substitutes:
                substitutes[name].assign(value)
            elif name in properties:
                own[name] = value
            elif is_own(name):
                own[name] = value
                properties[name] = own_property(name)
                setattr(type(self), name, properties[name])
            else:
                setattr(original, name, value)

        def __delattr__(self, name: str) -> None:
            if name in properties:
                own.pop(name, None)
            else:
                delattr(original, name)

        def __dir__(self) -> list[str]:
            return list({*own, *dir(original), *additions})

        def __reduce__(self) -> tuple[object, ...]:
            # cloudpickle knows only exact modules, and meets this one among a function's globals.
            return importlib.import_module, (self.__name__,)

    getters = {name: property(substitute.getter()) for name, substitute in substitutes.items()}
    members = properties | getters | {"__dict__": property(snapshot)}
    ModuleType.__setattr__(overlay, "__class__", type("Overlay", (Overlay,), members))
    # Python code cannot replace a module's dictionary, but the stable C API can.
    ctypes.pythonapi.PyObject_GenericSetDict(*map(ctypes.py_object, (overlay, shared)), None)
