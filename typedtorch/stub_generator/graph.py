"""Which modules a type checker loads along with another."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Final

from typedtorch.stub_generator.model import parent_of
from typedtorch.stub_generator.sources import Library

# Reading imports by pattern spares parsing the half of torch that gets no signatures.
_IMPORT: Final = re.compile(
    r"^ *(?:from (torch[\w.]*|\.[\w.]*) import (\([^)]*\)|.*)|import (torch[\w.]*))", re.MULTILINE
)
_DOCSTRING: Final = re.compile(r'^ *r?""".*?"""', re.MULTILINE | re.DOTALL)


def closure(roots: Iterable[str], imports_of: Callable[[str], Iterable[str]]) -> set[str]:
    loaded: set[str] = set()
    pending = list(roots)
    while pending:
        if (module := pending.pop()) and module not in loaded:
            loaded.add(module)
            pending += [parent_of(module), *imports_of(module)]
    return loaded


def visible_submodules(library: Library) -> set[str]:
    """The modules that stock mypy finds as attributes of their package, without an import."""

    @cache
    def imports_of(module: str) -> set[str]:
        path = library.paths.get(module)
        found = set()
        code = _DOCSTRING.sub("", path.read_text("utf-8")) if path else ""
        for written, names, plain in _IMPORT.findall(code):
            if len(written) - len(written.lstrip(".")) <= module.count(".") + 1:
                base = plain or library.absolute_import(written, module)
                found |= {base, *(f"{base}.{name}" for name in re.findall(r"\w+", names))}
        return found & library.modules

    with_torch = closure(["torch"], imports_of)
    visible = set(with_torch)
    for package in library.packages - with_torch:
        loaded = closure([package], lambda module: imports_of(module) - with_torch)
        visible |= {module for module in loaded if parent_of(module) == package}
    return visible - {"torch"}
