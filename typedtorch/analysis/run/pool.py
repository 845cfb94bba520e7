"""Shares files out among processes, keeping neighbours together since they import the same."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Final, NamedTuple

from typedtorch.analysis.run.inputs import Inputs
from typedtorch.analysis.run.results import Result
from typedtorch.analysis.run.worker import Worker, crashed

# At the lowest priority it would starve on a busy machine, with a file that the checker needs.
_LOW_PRIORITY: Final = 10


class _Child(NamedTuple):
    process: BaseProcess
    # The first of these is being analysed.
    files: deque[str]
    # It has a low priority, and takes one file at a time from those that are needed last.
    is_spare: bool


def analyze_in_parallel(
    worker: Worker, files: Sequence[str], count: int, urgent: Callable[[], str | None] | None
) -> Iterator[tuple[str, Result, Inputs]]:
    """Gives each file's result as it arrives. Each process has its own copy of `worker`.

    `urgent` is given if a checker runs beside them, and names a file that should be the next. The
    checker needs a core, so one process is then a spare, which works mostly while it waits.
    """
    children: dict[Connection, _Child] = {}
    try:
        if urgent and count > 1:
            _start(worker, deque(files[-1:]), children, is_spare=True)
            files, count = files[:-1], count - 1
        for index in range(count):
            share = files[len(files) * index // count : len(files) * (index + 1) // count]
            _start(worker, deque(share), children)
        while children:
            ready = wait(list(children))
            for connection in [each for each in children if each in ready]:
                yield _receive(connection, worker, children, urgent() if urgent else None)
    finally:
        for connection in list(children):
            _stop(connection, children)


def _receive(
    connection: Connection, worker: Worker, children: dict[Connection, _Child], urgent: str | None
) -> tuple[str, Result, Inputs]:
    process, files, is_spare = children[connection]
    for _, others, _ in children.values():
        if urgent and urgent in others and urgent != others[0]:
            others.remove(urgent)
            files.insert(1, urgent)
            break
    file = files.popleft()
    if not files:
        longest = max((child.files for child in children.values()), key=len)
        half = len(longest) // 2
        files.extendleft(longest.pop() for _ in range(min(half, 1) if is_spare else half))
    try:
        result, inputs = connection.recv()
    except (EOFError, OSError):
        _stop(connection, children)
        if files:
            _start(worker, files, children, is_spare)
        return file, crashed(file, _cause_of_death(process.exitcode or 0)), {}
    if files:
        # If it has just died, the next `recv` says so.
        with suppress(OSError):
            connection.send(files[0])
    else:
        _stop(connection, children)
    return file, result, inputs


def _start(
    worker: Worker, files: deque[str], children: dict[Connection, _Child], is_spare: bool = False
) -> None:
    ours, theirs = multiprocessing.Pipe()
    arguments = worker, files[0], theirs, [ours, *children]
    if sys.platform == "win32":
        process = multiprocessing.get_context("spawn").Process(target=_serve, args=arguments)
    else:
        process = multiprocessing.get_context("fork").Process(target=_serve, args=arguments)
    process.start()
    theirs.close()
    children[ours] = _Child(process, files, is_spare)
    if is_spare and process.pid and sys.platform != "win32":
        with suppress(OSError):  # If it has just died, the next `recv` says so.
            os.setpriority(os.PRIO_PROCESS, process.pid, _LOW_PRIORITY)


def _stop(connection: Connection, children: dict[Connection, _Child]) -> None:
    process = children.pop(connection).process
    process.kill()
    process.join()
    connection.close()


def _serve(
    worker: Worker, file: str, connection: Connection, parent_ends: list[Connection]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # While these are open here, the parent's death would go unnoticed.
    for end in parent_ends:
        end.close()
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(worker.analyze(file))
            file = connection.recv()


def _cause_of_death(status: int) -> str:
    if status >= 0:
        return f"its worker ended with status {status}"
    hint = ", as when memory runs out" if -status == signal.SIGKILL else ""
    return f"its worker was ended by signal {-status}{hint}"
