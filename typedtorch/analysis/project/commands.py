"""The command lines with which a project's README and shell scripts run one of its scripts."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Final, NamedTuple

from typedtorch.analysis.project.sources import Unreadable, read_bytes

# Stands for a word that the reader or the shell has to fill in.
BLANK: Final = "$"
_LINE: Final = re.compile(r"(?:.*\\[ \t\r]*\n)*.*")
_CONTINUATION: Final = re.compile(r"\\[ \t\r]*\n")
_LAUNCHER: Final = re.compile(r"\b(?:python[\d.]*|torchrun|accelerate launch|deepspeed) ")
_PLACEHOLDER: Final = re.compile(r"<[\w -/]+>|\[[A-Za-z][\w -/]*\]|\$?\{[^}]*\}|\$\([^)]*\)")
_END: Final = re.compile(r"\d?[<>|&;]|\.\.\.$")
_PLAIN: Final = re.compile(r"[\w=,-]+")
_OPTION: Final = re.compile(r"-[\w-]+")
_SETTINGS: Final = (".yaml", ".yml", ".json")
# Like paths to data and fractions, these options change nothing that is checked.
_IDLE: Final = re.compile(
    r"(?i)epoch|iter|step|seed|worker|interval|freq|every|log|save|gpu|port|dir|path|root|out|exp"
)


class Command(NamedTuple):
    """`words` follow the name of the script."""

    words: tuple[str, ...]
    file: str
    line: int


def commands_for(script: str, files: Iterable[str], most: int) -> list[Command]:
    """Those that together set the most options, in the most ways."""
    found = [command for file in files for command in _commands_in(file, script)]
    chosen: list[Command] = []
    covered: set[tuple[str, str]] = set()
    for _ in range(min(most, len(found))):
        best = max(found, key=lambda each: len(_choices(each) - covered))
        if not _choices(best) <= covered:
            chosen.append(best)
            covered |= _choices(best)
    return chosen


def _choices(command: Command) -> set[tuple[str, str]]:
    pairs = zip(command.words, (*command.words[1:], "-"), strict=False)
    after_option = {at + 1 for at, word in enumerate(command.words) if _OPTION.fullmatch(word)}
    return {
        (word, "" if following.startswith("-") else following)
        for at, (word, following) in enumerate(pairs)
        if (word.startswith("-") or at not in after_option) and is_telling(word, following)
    }


def is_telling(option: str, value: str) -> bool:
    if option.endswith(_SETTINGS) or value.endswith(_SETTINGS):
        return True
    return bool(_PLAIN.fullmatch(option) and _PLAIN.fullmatch(value)) and not _IDLE.search(option)


def _commands_in(file: str, script: str) -> Iterator[Command]:
    try:
        text = read_bytes(file).decode(errors="replace")
    except Unreadable:
        return
    stem = os.path.splitext(os.path.basename(script))[0]
    for match in _LINE.finditer(text) if stem in text else ():
        launcher = _LAUNCHER.search(match[0]) if stem in match[0] else None
        if launcher and "#" not in match[0][: launcher.start()]:
            words = _split(match[0][launcher.end() :])
            at = next((at for at, word in enumerate(words) if _names(word, script)), None)
            if at is not None:
                yield Command(tuple(words[at + 1 :]), file, text.count("\n", 0, match.start()) + 1)


def _split(line: str) -> list[str]:
    line = _PLACEHOLDER.sub(BLANK, _CONTINUATION.sub(" ", line).partition("`")[0])
    try:
        return list(takewhile(lambda word: not _END.match(word), shlex.split(line, comments=True)))
    except ValueError:
        return []


def _names(word: str, script: str) -> bool:
    """By a path, or by the name of a module."""
    path = os.path.normpath(word) if word.endswith(".py") else f"{word.replace('.', os.sep)}.py"
    return script.endswith(os.sep + path)
