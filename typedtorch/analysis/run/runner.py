"""Gets a result for each file of a project, from the cache where it can."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Final

from typedtorch.analysis.run.cache import Cache
from typedtorch.analysis.run.inputs import Inputs, RecordingProject, merge
from typedtorch.analysis.run.results import Result

if TYPE_CHECKING:
    from typedtorch.analysis.run.worker import Worker

# Names the file that a checker, which runs beside the analysis, is waiting for.
Urgent = Callable[[], str | None]

# With less to do, a process costs more than it saves: each one reads the shared imports anew.
_BYTES_PER_WORKER: Final = 100_000
_MAX_DEFAULT_WORKERS: Final = 16


def analyze_project(
    project: RecordingProject,
    *,
    observe: bool = False,
    cache_folder: str | None = None,
    workers: int | None = None,
    progress: Callable[[int], None] = lambda _: None,
) -> dict[str, Result]:
    """Results in the order of `project.files`. `progress` is told how many are done.

    Observations are too many to keep, so a run that wants them does not use the cache.
    """
    cache = Cache(cache_folder, project) if cache_folder and not observe else None
    cached = cache.get(project.files) if cache else {}
    fresh: dict[str, Result] = {}
    if pending := [file for file in project.files if file not in cached]:
        # Imported late, so that a cached run loads neither the interpreter nor the rules.
        from typedtorch.analysis.run.worker import Worker

        with closing(analyze_files(Worker(project, observe), pending, cache, workers)) as arriving:
            for file, result in arriving:
                fresh[file] = result
                progress(len(cached) + len(fresh))
    results = cached | fresh
    return {file: results[file] for file in project.files}


def analyze_files(
    worker: "Worker",
    files: Sequence[str],
    cache: Cache | None,
    workers: int | None = None,
    urgent: Urgent | None = None,
) -> Generator[tuple[str, Result], None, None]:
    """Gives each result as it arrives, and saves them at the end, or when it is closed."""
    results: dict[str, Result] = {}
    inputs: Inputs = {}
    try:
        for file, result, more in _analyze(worker, files, workers, urgent):
            merge(inputs, more)
            results[file] = result
            yield file, result
    finally:
        if cache:
            cache.save(results, inputs)


def _analyze(
    worker: "Worker", files: Sequence[str], workers: int | None, urgent: Urgent | None
) -> Iterator[tuple[str, Result, Inputs]]:
    count = min(_default_workers(files) if workers is None else workers, len(files))
    if count <= 1:
        return ((file, *worker.analyze(file)) for file in files)
    from typedtorch.analysis.run.pool import analyze_in_parallel

    return analyze_in_parallel(worker, files, count, urgent)


def _default_workers(files: Sequence[str]) -> int:
    size = 0
    for file in files:
        with suppress(OSError):
            size += os.path.getsize(file)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, size // _BYTES_PER_WORKER, _MAX_DEFAULT_WORKERS)
