"""Decides which codes are reported where, from flags, the config and comments."""

from collections.abc import Sequence
from typing import Final, NamedTuple

from typedtorch.analysis.findings.report import Place
from typedtorch.analysis.project.mypy_config import MypyConfig, Section
from typedtorch.analysis.project.project import Project
from typedtorch.analysis.project.sources import Cell, Unreadable, read_text
from typedtorch.analysis.run.comments import ANY_CODE, read_comments

CODES: Final = (
    *("torch-dtype", "torch-rank", "torch-size", "torch-device", "torch-grad", "torch-value"),
    *("torch-lossy", "torch-config", "arg-type", "return-value", "assignment"),
)
_OFF_BY_DEFAULT: Final = frozenset({"torch-lossy"})


class Texts:
    """Reads the few files that messages point into, once each."""

    def __init__(self) -> None:
        self._read: dict[str, tuple[str, tuple[Cell, ...]]] = {}

    def of(self, file: str) -> tuple[str, tuple[Cell, ...]]:
        if file not in self._read:
            try:
                self._read[file] = read_text(file)
            except Unreadable:
                self._read[file] = "", ()
        return self._read[file]


class _Switches(NamedTuple):
    """The codes that some sections turn on or off, and whether they ignore all errors."""

    codes: dict[str, bool]
    ignores_errors: bool | None


class Policy:
    def __init__(self, project: Project, config: MypyConfig, flags: Section, texts: Texts) -> None:
        """`flags` are the command line's options, which override the config's main section."""
        self._project = project
        self._config = config
        self._texts = texts
        self._everywhere = _switches([config.main, flags])
        self._files: dict[str, tuple[_Switches, dict[int, set[str]]]] = {}

    def is_enabled(self, code: str, file: str) -> bool:
        own, _ = self._read(file)
        if self._everywhere.ignores_errors and own.ignores_errors is None:
            return False
        return own.codes.get(code, self._everywhere.codes.get(code, code not in _OFF_BY_DEFAULT))

    def silences(self, code: str, place: Place) -> bool:
        # A library's comments are about its own check, and say nothing of its callers.
        if self._project.is_installed(place.file):
            return False
        own, ignored = self._read(place.file)
        if own.ignores_errors or own.codes.get(code) is False:
            return True
        return not ignored.get(place.line, set()).isdisjoint((code, ANY_CODE))

    def _read(self, file: str) -> tuple[_Switches, dict[int, set[str]]]:
        if file not in self._files:
            comments = read_comments(file, self._texts.of(file)[0])
            sections = self._config.sections_for(self._project.module_names(file))
            self._files[file] = _switches(sections + comments.sections), comments.ignored
        return self._files[file]


def _switches(sections: Sequence[Section]) -> _Switches:
    codes: dict[str, bool] = {}
    ignores_errors = None
    for section in sections:
        codes |= dict.fromkeys(section.words("disable_error_code"), False)
        codes |= dict.fromkeys(section.words("enable_error_code"), True)
        if "ignore_errors" in section.options:
            ignores_errors = section.flag("ignore_errors")
    return _Switches(codes, ignores_errors)
