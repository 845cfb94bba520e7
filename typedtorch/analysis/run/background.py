"""Gets each file's result from the analysis, which runs beside mypy in other processes."""

from __future__ import annotations

import gc
import mmap
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import Final

from typedtorch.analysis.project.sources import reading_unsaved
from typedtorch.analysis.run.cache import Cache
from typedtorch.analysis.run.inputs import RecordingProject
from typedtorch.analysis.run.results import Result
from typedtorch.analysis.run.runner import analyze_files

Arriving = Iterator[tuple[str, Result]]

# The analysis gives way to mypy, which cannot spread its own work over the cores.
_NICENESS: Final = 3
_INT_BYTES: Final = 4


class Results:
    def __init__(
        self,
        project: RecordingProject,
        cache_folder: str | None,
        unsaved: dict[str, str],
        wants_all_facts: bool,
        is_shared: bool,
    ) -> None:
        """If the cache `is_shared` with mypy's other processes, one of them works for all."""
        self._project = project
        self._unsaved = {file: (text, ()) for file, text in unsaved.items()}
        self._wants_all_facts = wants_all_facts
        self._is_shared = is_shared
        self._folder = cache_folder
        self._cache = Cache(self._folder, project) if self._folder else None
        self._results: dict[str, Result] = {}
        self._awaited: dict[str, Arriving] = {}
        # The number of the file that mypy waits for, in memory that the other processes share.
        self._numbers: dict[str, int] = {}
        self._wanted = memoryview(mmap.mmap(-1, _INT_BYTES)).cast("i")

    def start(self, files: Iterable[str]) -> None:
        """Begins with the files that are not cached, in this order."""
        new = [file for file in files if file not in self._results and file not in self._awaited]
        self._results |= self._cache.get(new) if self._cache and new else {}
        if pending := [file for file in new if file not in self._results]:
            self._numbers |= {file: at for at, file in enumerate(pending)}
            work = partial(self._analyze, pending)
            arriving = _in_background(work) if hasattr(os, "fork") else iter(list(work()))
            self._awaited |= dict.fromkeys(pending, arriving)

    def of(self, file: str) -> Result:
        self.start([file])
        while file not in self._results:
            arriving, self._wanted[0] = self._awaited[file], self._numbers[file]
            arrived, self._results[arrived] = next(arriving)
            del self._awaited[arrived]
            if arriving not in self._awaited.values():
                next(arriving, None)  # Waits until the cache is written.
        return self._results[file]

    def _analyze(self, files: list[str]) -> Arriving:
        from typedtorch.analysis.facts.watching import FactWatcher
        from typedtorch.analysis.run.worker import Worker

        numbered = dict(enumerate(files))
        with reading_unsaved(self._unsaved), ExitStack() as stack:
            cache = self._cache
            if self._folder and self._is_shared and hasattr(os, "lockf"):
                with suppress(OSError):
                    os.makedirs(self._folder, exist_ok=True)
                    lock = stack.enter_context(open(os.path.join(self._folder, "lock"), "w"))
                    os.lockf(lock.fileno(), os.F_LOCK, 0)
                cache = Cache(self._folder, self._project)
                cached = cache.get(files)
                yield from cached.items()
                files = [file for file in files if file not in cached]
            if files:
                worker = Worker(self._project, False, FactWatcher(self._wants_all_facts))
                arriving = analyze_files(
                    worker, files, cache, urgent=lambda: numbered.get(self._wanted[0])
                )
                yield from stack.enter_context(closing(arriving))


def _in_background(work: Callable[[], Arriving]) -> Arriving:
    from concurrent.futures import ThreadPoolExecutor
    from multiprocessing import Pipe

    receiver, sender = Pipe(duplex=False)
    if process := os.fork():
        sender.close()

        def receive() -> Arriving:
            with receiver, suppress(EOFError):
                while not isinstance(message := receiver.recv(), str):
                    yield message
                raise RuntimeError(message)
            if status := os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]):
                raise RuntimeError(f"the process of the analysis ended with status {status}")

        return receive()
    try:
        receiver.close()
        os.nice(_NICENESS)
        gc.freeze()  # mypy's objects stay shared with its process.
        gc.disable()  # The analyzer collects where that is cheap.
        # A thread sends, so that the work goes on while mypy is busy and the pipe is full.
        with ThreadPoolExecutor(1) as thread:
            sent = None
            for message in work():
                if sent and sent.done():
                    sent.result()  # It raises once mypy has ended.
                sent = thread.submit(sender.send, message)
    except Exception as error:
        sender.send(f"{type(error).__name__}: {error}")
    finally:
        os._exit(0)
