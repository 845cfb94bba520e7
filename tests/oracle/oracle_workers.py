"""Runs calls in forks that are replaced when they die, as a failed CUDA kernel makes them do.

A process that has started CUDA cannot fork, so the caller must not have.
"""

import multiprocessing
import os
import signal
from multiprocessing.connection import wait

import torch

SECONDS_PER_CALL = 60
FORKS = multiprocessing.get_context("fork")


def outcomes(groups):
    """Yields the label and the result of each call, or None for one that ended its process.

    A group is a function that yields pairs of a label and a call, the same ones each time.
    """
    waiting = list(range(len(groups)))[::-1]
    # By connection: the worker, its group, and the position of the call under way.
    busy = {}

    def start(group, fatal=-1):
        ours, theirs = FORKS.Pipe()
        worker = FORKS.Process(target=_work, args=(groups, theirs, fatal), daemon=True)
        worker.start()
        theirs.close()
        ours.send(group)
        busy[ours] = worker, group, max(fatal, 0), fatal

    for _ in range(min(os.cpu_count(), len(waiting))):
        start(waiting.pop())
    while busy:
        for connection in wait(list(busy)):
            worker, group, position, fatal = busy.pop(connection)
            try:
                outcome = connection.recv()
            except EOFError:
                worker.join()
                assert position != fatal, f"group {group} ends its process between two calls"
                start(group, fatal=position)
                continue
            if outcome is not None:
                busy[connection] = worker, group, position + 1, fatal
                yield outcome
            elif waiting:
                connection.send(group := waiting.pop())
                busy[connection] = worker, group, 0, -1
            else:
                connection.send(None)


def _work(groups, connection, fatal):
    """`fatal` is the position in the first group of the call that ended the last worker."""
    while (group := connection.recv()) is not None:
        torch.manual_seed(0)
        for position, (label, call) in enumerate(groups[group]()):
            if position >= fatal:
                connection.send((label, None if position == fatal else _finish(call)))
        connection.send(None)
        fatal = -1


def _finish(call):
    signal.alarm(SECONDS_PER_CALL)
    result = call()
    try:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
    except RuntimeError:
        os._exit(1)
    signal.alarm(0)
    return result
