"""The steps from an installed torch to the text of its stubs."""

import gc
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from typedtorch.stub_generator import linking, markers, observed
from typedtorch.stub_generator.deferring import PLUGIN_FLAG, defer_imports
from typedtorch.stub_generator.describe import Describer
from typedtorch.stub_generator.graph import visible_submodules
from typedtorch.stub_generator.model import MARKER_MODULE, Origin, Stub, Stubs, is_private_module
from typedtorch.stub_generator.printing import Files, print_modules
from typedtorch.stub_generator.repairs import name_fields, repair
from typedtorch.stub_generator.selection import Selection, is_internal
from typedtorch.stub_generator.sources import Library
from typedtorch.stub_generator.stand_ins import accept_stand_ins
from typedtorch.stub_generator.typed import add_typed_view


@contextmanager
def paused_collector() -> Iterator[None]:
    """Millions of syntax nodes live to the end, and collecting them would double the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def torch_version() -> str:
    return str(observed.import_torch().__version__).partition("+")[0]


def describe_torch(*, docstrings: bool = False) -> Stubs:
    """Every module of the installed torch, with absolute references."""
    library = Library(Path(observed.import_torch().__file__).parent)
    describer = Describer(library, docstrings)
    stubs: Stubs = {}
    for name in tqdm(sorted(library.modules), "Reading torch", unit=" modules", disable=None):
        is_package = name in library.packages
        stubs[name] = Stub(name, is_package) if is_internal(name) else describer.module(name)
    markers.add_markers(stubs, torch_version())
    repair(stubs)
    observed.add_observed_names(stubs)
    name_fields(stubs["torch.return_types"])
    markers.type_dtype_constants(stubs)
    # By this name the plugin knows that no other package has replaced the stubs.
    stubs["torch"].exports[PLUGIN_FLAG] = Origin(MARKER_MODULE, PLUGIN_FLAG)
    Selection(stubs, describer.module)
    linking.bind_submodules(stubs, visible_submodules(library))
    for stub in stubs.values():
        if is_internal(stub.name):
            linking.allow_any_other_name(stub)
        if docstrings:
            observed.add_observed_docstrings(stub)
    return stubs


def print_stubs(stubs: Stubs, core: set[str], deferred: Collection[str]) -> Files:
    """The files for pruned stubs, which keep their names but whose declarations are used up."""
    modules = linking.link(stubs)
    for name, module in modules.items():
        defer_imports(name, module, deferred, numpy=name in core or is_private_module(name))
    add_typed_view(modules)
    accept_stand_ins(modules)
    return print_modules(modules, {name for name, stub in stubs.items() if stub.is_package})
