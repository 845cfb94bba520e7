"""Asks the analysis for the files of mypy's build, under mypy's options."""

import os
from typing import Final

from mypy.options import Options

from typedtorch.analysis.run.answers import Answers, Request
from typedtorch.mypy_plugin.internals import Build
from typedtorch.settings import Settings

_DECISIVE: Final = "follow_imports ignore_errors no_silence_site_packages per_module_options"


def start_session(build: Build, options: Options, settings: Settings, cache: str | None) -> Answers:
    """It lasts for one run, or for one update of the daemon."""

    def shows_import(module: str, file: str) -> bool:
        is_followed = options.clone_for_module(module).follow_imports == "normal"
        return is_followed and build.shows_errors_of(module, file)

    sources = {
        os.path.abspath(path): build.shows_errors_of(module, path)
        for module, path in build.sources.items()
        if not path.endswith(".pyi") and not os.path.isdir(path)
    }
    unsaved = {os.path.abspath(path): text for path, text in build.unsaved_texts.items()}
    # To know that `self.layers(x)` gives a tensor is worth the time only if mypy would ask.
    sections = options.per_module_options.values()
    wants_all = options.warn_return_any or any(each.get("warn_return_any") for each in sections)
    chosen = [getattr(options, name) for name in _DECISIVE.split()]
    paths = build.search_path, build.installed_path, options.config_file
    request = Request(sources, settings, *paths, unsaved, wants_all, chosen)
    watched = None
    if options.fine_grained_incremental:
        watched = {os.path.abspath(module.path) for module in build.modules.values()}
    return Answers(request, cache, shows_import, is_shared=options.num_workers > 0, watched=watched)
