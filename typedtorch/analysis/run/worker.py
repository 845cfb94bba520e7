"""Analyses files one after another, in this process or on behalf of another."""

from typedtorch.analysis.analyzer import Analyzer
from typedtorch.analysis.facts.watching import FactWatcher
from typedtorch.analysis.findings.report import FileReport, Note, Place
from typedtorch.analysis.project.sources import watching_reads
from typedtorch.analysis.run.inputs import Inputs, RecordingProject
from typedtorch.analysis.run.results import Result, summarize


class Worker:
    def __init__(
        self, project: RecordingProject, observe: bool, facts: FactWatcher | None = None
    ) -> None:
        self._facts = facts
        self._project = project
        self._observe = observe
        self._analyzer: Analyzer | None = None

    def analyze(self, file: str) -> tuple[Result, Inputs]:
        """The inputs are only those that no earlier file has needed."""
        inputs: Inputs = {}
        self._project.recorded = inputs
        try:
            with watching_reads(self._project.record_read):
                self._analyzer = self._analyzer or Analyzer(
                    self._project, self._observe, self._facts
                )
                report = self._analyzer.analyze(file)
                facts = self._facts.summarize(file, report) if self._facts else ""
        except Exception as error:
            # Its state is no longer to be trusted.
            self._analyzer = None
            return crashed(file, f"{type(error).__name__}: {error}"), inputs
        finally:
            self._project.recorded = None
        sites = () if self._facts else summarize(report.observations)
        kept = report if self._observe else report._replace(observations=(), watched=())
        return Result(kept, sites, facts=facts), inputs


def crashed(file: str, cause: str) -> Result:
    return Result(FileReport(faults=(Note(Place(file, 1, 0, 1, 0), cause),)), has_crashed=True)
