"""What a checker is told of each module, and the digests by which it notices a change."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from typedtorch.analysis.project.mypy_config import MypyConfig, Section, read_config
from typedtorch.analysis.run.background import Job, Results
from typedtorch.analysis.run.inputs import RecordingProject, digest
from typedtorch.analysis.run.policy import Policy, Texts
from typedtorch.analysis.run.results import Result
from typedtorch.analysis.run.snapshot import Snapshot
from typedtorch.analysis.run.verdicts import Verdict, judge
from typedtorch.settings import Settings


class Answer(NamedTuple):
    verdict: Verdict = Verdict()
    facts: str = ""


class Request(NamedTuple):
    """All that decides the answers and is not on the disk."""

    # The files that the checker was given, each with whether it shows their errors.
    sources: dict[str, bool]
    settings: Settings
    search_path: tuple[str, ...]
    installed_path: tuple[str, ...]
    config_file: str | None
    # The texts that are read in place of some files.
    unsaved: dict[str, str]
    wants_all_facts: bool
    # The checker's options that say which other modules it shows errors in.
    options: object


class Answers:
    """They hold for as long as no file changes."""

    def __init__(
        self,
        request: Request,
        cache_folder: str | None,
        shows_import: Callable[[str, str], bool],
        *,
        is_shared: bool,
        watched: set[str] | None,
    ) -> None:
        """`shows_import` is given a module's name and file. `watched` are a daemon's files."""
        self._request, self._shows_import = request, shows_import
        self._is_shared, self._watched = is_shared, watched
        self._cache = None if request.unsaved else cache_folder
        self._texts = Texts()
        self._answers: dict[str, Answer] = {}
        self._snapshot = Snapshot(self._cache, request) if self._cache and watched is None else None
        recalled = self._snapshot.load() if self._snapshot else None
        self._digests: dict[str, str] = recalled[1] if recalled else {}
        self.torch_version = recalled[0] if recalled else self._project.torch_version
        if not recalled:
            _ = self._results  # This starts the analysis.

    def of(self, path: str) -> Answer:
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
                footprint.files.extend(filter(None, [self._request.config_file]))
                self._snapshot.save([self.torch_version, self._digests], footprint)
        return self._digests.get(os.path.abspath(path)) or self._digest(path)

    def _digest(self, path: str) -> str:
        return digest(ascii(self.of(path)).encode())

    @cached_property
    def _project(self) -> RecordingProject:
        sources, settings, search_path, installed_path, *_ = self._request
        return RecordingProject(sources, settings, search_path, installed_path)

    @cached_property
    def _results(self) -> Results:
        files, unsaved = self._project.files_and_imports(), dict(self._request.unsaved)
        if self._watched is not None:
            # The daemon would not notice an edit to a file that it skips, so nothing rests on one.
            skipped = (file for file in files if file not in self._watched)
            unsaved |= {file: "" for file in skipped if not self._is_shown(file)}
        wants_all = self._request.wants_all_facts
        is_daemon = self._watched is not None
        job = Job(self._project, self._cache, unsaved, wants_all, self._is_shared, is_daemon)
        return Results(job, filter(self._is_shown, files))

    def _is_shown(self, file: str) -> bool:
        if file in self._request.sources:
            return self._request.sources[file]
        name = next(iter(self._project.module_names(file)), None)
        if name is None or not file.endswith(".py") or os.path.exists(f"{file}i"):
            return False
        return self._shows_import(name, file)

    def _other_result(self, file: str) -> Result | None:
        return self._results.of(file) if self._is_shown(file) else None

    @cached_property
    def _policy(self) -> Policy:
        path = self._request.config_file
        config = read_config(path) if path and os.path.isfile(path) else MypyConfig()
        return Policy(self._project, config, Section(), self._texts)
