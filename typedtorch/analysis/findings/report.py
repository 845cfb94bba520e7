"""The result of analysing one file, as plain data that can be cached or sent between processes."""

from typing import NamedTuple


class Place(NamedTuple):
    """A span of source. The file is an absolute path; positions are those of Python's `ast`."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int


class Note(NamedTuple):
    place: Place
    text: str


class Finding(NamedTuple):
    """A mistake. `chain` starts at the op that fails, and goes on with the calls that led to it."""

    code: str
    message: str
    chain: tuple[Place, ...]
    notes: tuple[Note, ...] = ()


class Observation(NamedTuple):
    """What one way of reaching `name = value` knew of the tensor. None stands for unknown."""

    file: str
    line: int
    name: str
    dtypes: tuple[str, ...] | None
    # Numbers, symbols and unknown sizes. It may start with "...".
    shape: tuple[int | str | None, ...] | None
    device: str | None
    # Whether a real run leads here, rather than a function that was checked on its own.
    is_reached: bool
    # Where an unknown dtype came in, with the annotation that would bring it back.
    loss: Note | None
    # Otherwise the value is unknown, and counts only where another way shows a tensor.
    is_tensor: bool = True


class FileReport(NamedTuple):
    """All that was found from one file. It may point into the files that this one calls."""

    findings: tuple[Finding, ...] = ()
    # The answers to `reveal_type`, in this file only.
    reveals: tuple[Note, ...] = ()
    observations: tuple[Observation, ...] = ()
    # Why the file was not checked at all: its syntax, size or nesting.
    unreadable: Note | None = None
    # Faults of ours, each at the function whose check it ended.
    faults: tuple[Note, ...] = ()
    # The functions and scripts that used up their budget, after which calls were not followed.
    exhausted: tuple[Note, ...] = ()
    # Every file whose content the report depends on, this one included.
    dependencies: tuple[str, ...] = ()
    # What the watcher kept in the logs of the runs.
    watched: tuple[object, ...] = ()
