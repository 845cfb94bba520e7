"""Reads a file's `# type: ignore` and `# mypy:` comments."""

import io
import re
import tokenize
from contextlib import suppress
from typing import Final, NamedTuple

from typedtorch.analysis.project.mypy_config import Section

# Stands for all codes, in a comment that names none.
ANY_CODE: Final = "*"

_IGNORE: Final = re.compile(r"#\s*type:\s*ignore(?!\w)\s*(?:\[([^\]]*)\]?)?")
_OPTIONS: Final = re.compile(r"#\s*mypy:(.*)")
_OPTION: Final = re.compile(r"""([\w-]+)\s*(?:=\s*("[^"]*"|'[^']*'|[^,#]*))?|#.*""")
_LAYOUT: Final = (tokenize.NL, tokenize.INDENT, tokenize.DEDENT)


class Comments(NamedTuple):
    # The codes that are ignored on each line. A comment covers all lines of its statement.
    ignored: dict[int, set[str]]
    # What the comments say about the file as a whole, as sections of a config.
    sections: list[Section]


def read_comments(path: str, text: str) -> Comments:
    comments = Comments({}, [])
    if not _IGNORE.search(text) and not _OPTIONS.search(text):
        return comments
    first_line = None
    has_code = False
    codes: set[str] = set()
    # The file was parsed, but may have been edited since.
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(text + "\n").readline):
            if token.type == tokenize.COMMENT:
                named = _ignored_codes(token.string)
                if first_line:
                    codes |= named
                elif named and not has_code:
                    comments.sections.append(_ignoring(path, named))
                elif options := _OPTIONS.match(token.string):
                    comments.sections.extend(_sections(path, options[1]))
            elif token.type == tokenize.NEWLINE:
                if codes and first_line:
                    comments.ignored.update(
                        dict.fromkeys(range(first_line, token.end[0] + 1), codes)
                    )
                first_line, codes = None, set()
            elif token.type not in _LAYOUT:
                first_line, has_code = first_line or token.start[0], True
    return comments


def _ignored_codes(comment: str) -> set[str]:
    match = _IGNORE.match(comment)
    if not match:
        return set()
    return set((match[1] or "").replace(",", " ").split()) or {ANY_CODE}


def _ignoring(path: str, codes: set[str]) -> Section:
    if ANY_CODE in codes:
        return Section(path, {"ignore_errors": True})
    return Section(path, {"disable_error_code": sorted(codes)})


def _sections(path: str, options: str) -> list[Section]:
    return [
        Section(path, {name.replace("-", "_"): value or True})
        for name, value in _OPTION.findall(options)
    ]
