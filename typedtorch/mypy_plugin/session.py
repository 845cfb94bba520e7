"""Joins mypy's build to the analysis: which files are analysed, and what each module is told."""

import os
from functools import cached_property
from typing import Final, NamedTuple

from mypy.options import Options

from typedtorch.analysis.project.mypy_config import MypyConfig, Section, read_config
from typedtorch.analysis.run.background import Job, Results
from typedtorch.analysis.run.inputs import RecordingProject, digest
from typedtorch.analysis.run.policy import Policy, Texts
from typedtorch.analysis.run.results import Result
from typedtorch.analysis.run.snapshot import Snapshot
from typedtorch.analysis.run.verdicts import Verdict, judge
from typedtorch.mypy_plugin.internals import Build
from typedtorch.settings import Settings

_DECISIVE_OPTIONS: Final = (
    *("config_file", "follow_imports", "ignore_errors", "no_silence_site_packages"),
    *("per_module_options", "warn_return_any"),
)


class Answer(NamedTuple):
    verdict: Verdict = Verdict()
    facts: str = ""


class Session:
    """It holds for as long as no file changes: one run, or one update of the daemon."""

    def __init__(self, build: Build, options: Options, settings: Settings, cache: str | None):
        self.update = build.update
        self._build, self._options, self._settings = build, options, settings
        self._cache = None if build.unsaved_texts else cache
        self._texts = Texts()
        self._answers: dict[str, Answer] = {}
        self._sources = {
            os.path.abspath(path): build.shows_errors_of(module, path)
            for module, path in build.sources.items()
            if not path.endswith(".pyi") and not os.path.isdir(path)
        }
        chosen = [getattr(options, name) for name in _DECISIVE_OPTIONS]
        request = self._sources, settings, build.search_path, build.installed_path, chosen
        is_daemon = options.fine_grained_incremental
        self._snapshot = Snapshot(self._cache, request) if self._cache and not is_daemon else None
        recalled = self._snapshot.load() if self._snapshot else None
        self._digests: dict[str, str] = recalled[1] if recalled else {}
        self.torch_version = recalled[0] if recalled else self._project.torch_version
        assert recalled or self._results  # This starts the analysis.

    def answer(self, path: str) -> Answer:
        file = os.path.abspath(path)
        if file not in self._answers:
            result = self._results.of(file)
            verdict = judge(file, result, self._policy, self._texts, self._other_result)
            self._answers[file] = Answer(verdict, result.facts)
        return self._answers[file]

    def digest(self, path: str) -> str:
        if not self._digests and self._snapshot and self._results.is_complete:
            self._digests = {file: self._digest(file) for file in self._results.files}
            if footprint := self._results.footprint():
                footprint.files.extend(filter(None, [self._options.config_file]))
                self._snapshot.save([self.torch_version, self._digests], footprint)
        return self._digests.get(os.path.abspath(path)) or self._digest(path)

    def _digest(self, path: str) -> str:
        return digest(ascii(self.answer(path)).encode())

    @cached_property
    def _project(self) -> RecordingProject:
        paths = self._build.search_path, self._build.installed_path
        return RecordingProject(self._sources, self._settings, *paths)

    @cached_property
    def _results(self) -> Results:
        build, options, files = self._build, self._options, self._project.files_and_imports()
        unsaved = {os.path.abspath(path): text for path, text in build.unsaved_texts.items()}
        if options.fine_grained_incremental:
            # The daemon would not notice an edit to a file that it skips, so nothing rests on one.
            read = {os.path.abspath(module.path) for module in build.modules.values()}
            unsaved |= {file: "" for file in files if file not in read and not self._is_shown(file)}
        # To know that `self.layers(x)` gives a tensor is worth the time only if mypy would ask.
        sections = options.per_module_options.values()
        wants_all = options.warn_return_any or any(s.get("warn_return_any") for s in sections)
        job = Job(self._project, self._cache, unsaved, wants_all, options.num_workers > 0)
        return Results(job, sorted(filter(self._is_shown, files)))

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
