"""One analyzer that lives across edits, and the project that it reads."""

import traceback
from collections.abc import Iterable

from typedtorch.analysis.analyzer import Analyzer
from typedtorch.analysis.findings.report import FileReport
from typedtorch.analysis.project.scan import Scan, scan_file
from typedtorch.analysis.project.sources import watching_reads
from typedtorch.analysis.run.inputs import ANY_FILE, Inputs, RecordingProject
from typedtorch.analysis.run.worker import crashed
from typedtorch.commands.request import search_path
from typedtorch.server.sightings import Watcher
from typedtorch.server.survey import Survey, stamp_of


class Engine:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._stamps: dict[str, tuple[int, int] | None] = {}
        self._scans: dict[str, Scan] = {}
        self._asked: Inputs = {}
        self._facts: object = None
        self._analyzer: Analyzer | None = None
        self.project: RecordingProject

    def analyze(self, file: str, lines: range | None = None) -> FileReport:
        try:
            with watching_reads(self._note_read):
                self._analyzer = self._analyzer or Analyzer(self.project, True, self._watcher)
                return self._analyzer.analyze(file, lines)
        except Exception as error:
            traceback.print_exc()
            # Its state is no longer to be trusted.
            self._analyzer = None
            report = crashed(file, f"{type(error).__name__}: {error}").report
            return report._replace(dependencies=(file,))

    def glance(self, file: str, lines: range) -> FileReport:
        """Quickly finds some of the mistakes in the functions that overlap the lines."""
        self._watcher.hurried = file
        try:
            return self.analyze(file, lines)
        finally:
            self._watcher.hurried = None
            self.forget(file)

    def forget(self, file: str) -> None:
        if self._analyzer is not None:
            self._analyzer.forget(file)

    def changed_on_disk(self) -> list[str]:
        """The files that have changed since they were read."""
        before, self._stamps = self._stamps, {file: stamp_of(file) for file in self._stamps}
        return [file for file in before if before[file] != self._stamps[file]]

    def changes_project(self, file: str) -> bool:
        """Whether an edit has changed what the file imports, or the global state that it sets."""
        before, self._scans[file] = self._scans.get(file), scan_file(file)
        return before != self._scans[file]

    def rebuild(self, survey: Survey, open_files: Iterable[str]) -> set[str] | None:
        """Gives the files whose imports or surroundings have changed, or None if all may have."""
        files = dict.fromkeys((*survey.files, *open_files))
        with watching_reads(self._note_read):
            self.project = RecordingProject(files, survey.settings, search_path(survey.config))
        changed = set(self._ask_again())
        self.project.recorded = self._asked
        facts = survey.settings, self.project.torch_version, self.project.ambience
        if facts != self._facts or ANY_FILE in changed or self._analyzer is None:
            self._facts, self._analyzer = facts, None
            self._asked.clear()
            return None
        self._analyzer.move_to(self.project)
        return changed

    def _ask_again(self) -> Iterable[str]:
        for file, answers in self._asked.items():
            current = {question: self.project.answer(file, question) for question in answers}
            if current != answers:
                answers.update(current)
                yield file

    def _note_read(self, file: str, _: bytes | None) -> None:
        if file not in self._stamps:
            self._stamps[file] = stamp_of(file)
