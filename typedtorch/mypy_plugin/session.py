"""Joins mypy's build to the analysis: which files are analysed, and what each module is told."""

from __future__ import annotations

import os
import sys
from functools import cached_property
from typing import NamedTuple

from mypy.options import Options

from typedtorch.analysis.project.mypy_config import MypyConfig, Section, read_config
from typedtorch.analysis.run.background import Results
from typedtorch.analysis.run.inputs import RecordingProject, digest
from typedtorch.analysis.run.policy import Policy, Texts
from typedtorch.analysis.run.results import Result
from typedtorch.analysis.run.verdicts import Verdict, judge
from typedtorch.mypy_plugin.internals import Build
from typedtorch.settings import Settings
from typedtorch.versions import untested_torch_note


class Answer(NamedTuple):
    verdict: Verdict = Verdict()
    facts: str = ""

    def digest(self) -> str:
        return digest(ascii(self).encode())


class Session:
    """It holds for as long as no file changes: one run, or one update of the daemon."""

    def __init__(
        self, build: Build, options: Options, settings: Settings, cache: str | None, is_first: bool
    ) -> None:
        self.update = build.update
        self._build = build
        self._options = options
        self._texts = Texts()
        self._answers: dict[str, Answer] = {}
        self._sources = {
            os.path.abspath(path): build.shows_errors_of(module, path)
            for module, path in build.sources.items()
            if not path.endswith(".pyi") and not os.path.isdir(path)
        }
        project = RecordingProject(self._sources, settings, build.search_path, build.installed_path)
        self._project = project
        note = untested_torch_note(".".join(map(str, project.torch_version)))
        if note and is_first and not build.is_worker:
            print(f"typedtorch: {note}", file=sys.stderr)

        files = project.files_and_imports()
        unsaved = {os.path.abspath(path): text for path, text in build.unsaved_texts.items()}
        cache = None if unsaved else cache
        if options.fine_grained_incremental:
            # The daemon would not notice an edit to a file that it skips, so nothing rests on one.
            read = {os.path.abspath(module.path) for module in build.modules.values()}
            unsaved |= {file: "" for file in files if file not in read and not self._is_shown(file)}
        # To know that `self.layers(x)` gives a tensor is worth the time only if mypy would ask.
        sections = options.per_module_options.values()
        wants_all = options.warn_return_any or any(s.get("warn_return_any") for s in sections)
        folder = cache and os.path.join(cache, "all-facts" if wants_all else "facts")
        self._results = Results(project, folder, unsaved, wants_all, options.num_workers > 0)
        self._results.start(sorted(filter(self._is_shown, files)))

    def answer(self, path: str) -> Answer:
        file = os.path.abspath(path)
        if file not in self._answers:
            result = self._results.of(file)
            verdict = judge(file, result, self._policy, self._texts, self._other_result)
            self._answers[file] = Answer(verdict, result.facts)
        return self._answers[file]

    def _is_shown(self, file: str) -> bool:
        if file in self._sources:
            return self._sources[file]
        name = next(iter(self._project.module_names(file)), None)
        if name is None or not file.endswith(".py") or os.path.exists(f"{file}i"):
            return False
        is_followed = self._options.clone_for_module(name).follow_imports == "normal"
        return is_followed and self._build.shows_errors_of(name, file)

    def _other_result(self, file: str) -> Result | None:
        return self._results.of(file) if self._is_shown(file) else None

    @cached_property
    def _policy(self) -> Policy:
        path = self._options.config_file
        config = read_config(path) if path and os.path.isfile(path) else MypyConfig()
        return Policy(self._project, config, Section(), self._texts)
