"""Gets each file's result from the analysis, which runs beside mypy in other processes."""

from __future__ import annotations

import gc
import mmap
import os
import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import Final, NamedTuple

from typedtorch.analysis.project.project import Footprint
from typedtorch.analysis.project.sources import Unreadable, reading_unsaved, watching_reads
from typedtorch.analysis.run.cache import Cache
from typedtorch.analysis.run.inputs import RecordingProject
from typedtorch.analysis.run.results import Result
from typedtorch.analysis.run.runner import Urgent, analyze_files
from typedtorch.analysis.run.store import make_folder

Arriving = Iterator[tuple[str, Result]]

# The analysis gives way to mypy, which cannot spread its own work over the cores.
_NICENESS: Final = 3
# A job's file starts with the number of the source that mypy waits for, which both sides map.
_INT_BYTES: Final = 4
# The path is replaced before any import, since `-c` puts the user's working folder on it.
_START: Final = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve()"


class Job(NamedTuple):
    project: RecordingProject
    cache_folder: str | None
    # The texts that are read in place of some files.
    unsaved: dict[str, str]
    wants_all_facts: bool
    # Whether mypy has other processes with the same job. Then one of them works for all.
    is_shared: bool
    # The daemon would not notice an edit to a README or a file of settings, so it reads none.
    reads_only_code: bool = False

    def open_cache(self) -> Cache | None:
        name = "all-facts" if self.wants_all_facts else "facts"
        name += "-of-code" * self.reads_only_code
        folder = self.cache_folder and os.path.join(self.cache_folder, name)
        return Cache(folder, self.project) if folder else None

    def run(self, files: list[str], urgent: Urgent | None = None) -> Arriving:
        from typedtorch.analysis.facts.watching import FactWatcher
        from typedtorch.analysis.run.ordering import in_checking_order
        from typedtorch.analysis.run.worker import Worker

        texts = {file: (text, ()) for file, text in self.unsaved.items()}
        with reading_unsaved(texts), ExitStack() as stack:
            if self.reads_only_code:
                stack.enter_context(watching_reads(self._refuse_all_but_code))
            if self.cache_folder and self.is_shared and hasattr(os, "lockf"):
                with suppress(OSError):
                    make_folder(self.cache_folder)
                    lock = stack.enter_context(open(os.path.join(self.cache_folder, "lock"), "w"))
                    os.lockf(lock.fileno(), os.F_LOCK, 0)
            cache = self.open_cache()
            cached = cache.get(files) if cache else {}
            yield from cached.items()
            if pending := [file for file in files if file not in cached]:
                pending = in_checking_order(pending, self.project.imports_of)
                worker = Worker(self.project, False, FactWatcher(self.wants_all_facts))
                arriving = analyze_files(worker, pending, cache, urgent=urgent)
                yield from stack.enter_context(closing(arriving))

    def _refuse_all_but_code(self, file: str, data: bytes | None) -> None:
        if not file.endswith(".py") and file not in self.project.files:
            self.project.record_read(file, data)  # Otherwise the result could not be cached.
            raise Unreadable(1, "the daemon does not watch it")


class Results:
    def __init__(self, job: Job, files: Iterable[str]) -> None:
        """Begins with those of the files that are not cached."""
        self._job = job
        self._cache = job.open_cache()
        self._results: dict[str, Result] = {}
        self._awaited: dict[str, _Process] = {}
        self._start(list(files))

    @property
    def files(self) -> list[str]:
        """Those whose results have arrived."""
        return list(self._results)

    @property
    def is_complete(self) -> bool:
        return not self._awaited

    def of(self, file: str) -> Result:
        if file not in self._results and file not in self._awaited:
            self._start([file])
        while file not in self._results:
            arrived, self._results[arrived] = self._awaited[file].receive(file)
            del self._awaited[arrived]
        return self._results[file]

    def footprint(self) -> Footprint | None:
        """All that the results rest on, if the cache vouches for each of them."""
        cache = self._job.open_cache()
        if cache is None or len(cache.get(self._results)) < len(self._results):
            return None
        seen = self._job.project.footprint()
        return seen._replace(files=seen.files + cache.files_read())

    def _start(self, files: list[str]) -> None:
        self._results |= self._cache.get(files) if self._cache else {}
        pending = [file for file in files if file not in self._results]
        if pending and os.name == "posix":
            self._awaited |= dict.fromkeys(pending, _Process(self._job, pending))
        elif pending:
            self._results.update(self._job.run(pending))


class _Process:
    """A new interpreter. After a fork, mypy would have to copy each page that it writes to."""

    def __init__(self, job: Job, files: list[str]) -> None:
        from multiprocessing import Pipe
        from subprocess import Popen
        from tempfile import TemporaryFile

        self._numbers = {file: at for at, file in enumerate(files)}
        self._receiver, sender = Pipe(duplex=False)
        with TemporaryFile() as orders, sender:
            orders.write(bytes(_INT_BYTES) + pickle.dumps((job, files)))
            orders.seek(0)
            self._wanted = _map_number(orders.fileno())
            command = [sys.executable, "-c", _START, str(sender.fileno()), *sys.path]
            self._process = Popen(command, stdin=orders, pass_fds=[sender.fileno()])

    def receive(self, wanted: str) -> tuple[str, Result]:
        """The next result, which need not yet be the wanted one."""
        self._wanted[0] = self._numbers[wanted]
        try:
            message: tuple[str, Result] | str = self._receiver.recv()
        except EOFError:
            message = f"the process of the analysis ended with status {self._process.wait()}"
        if isinstance(message, str):
            raise RuntimeError(message)
        del self._numbers[message[0]]
        if not self._numbers:
            with self._receiver, suppress(EOFError):
                raise RuntimeError(self._receiver.recv())  # It closes once the cache is written.
            self._process.wait()
        return message


def serve() -> None:
    """The other side of `_Process`."""
    from concurrent.futures import ThreadPoolExecutor
    from multiprocessing.connection import Connection

    os.nice(_NICENESS)
    gc.disable()  # The analyzer collects where that is cheap.
    sender = Connection(int(sys.argv[1]), readable=False)
    try:
        wanted = _map_number(sys.stdin.fileno())
        job, files = pickle.loads(sys.stdin.buffer.read()[_INT_BYTES:])
        # A thread sends, so that the work goes on while mypy is busy and the pipe is full.
        with ThreadPoolExecutor(1) as thread:
            sent = None
            for message in job.run(files, urgent=lambda: files[wanted[0]]):
                if sent and sent.done():
                    sent.result()  # It raises once mypy has ended.
                sent = thread.submit(sender.send, message)
    except Exception as error:
        sender.send(f"{type(error).__name__}: {error}")
    finally:
        os._exit(0)


def _map_number(descriptor: int) -> memoryview:
    return memoryview(mmap.mmap(descriptor, _INT_BYTES)).cast("i")
