"""Sends calls and programs through mypy and the plugin as source text, and reads its answers."""

import ast
import os
import re
import subprocess
import sys
from collections import defaultdict

from oracle_corpus import module_text
from oracle_score import Score

from typedtorch.dtypes import FAMILIES, MARKERS
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import (
    UNKNOWN,
    ArrayValue,
    DTypeValue,
    Items,
    Many,
    Scalar,
    Size,
    TensorValue,
)

ITEMS_PER_MODULE = 2000
DTYPES = {
    **{marker: frozenset({dtype}) for dtype, marker in MARKERS.items()},
    **{prefix + name: members for name, members in FAMILIES.items() for prefix in ("", "Some")},
}
MESSAGE = re.compile(r"(?P<file>\w+)\.py:(?P<line>\d+): (?P<severity>error|note): (?P<text>.*)")
NUMPY_NAMES = {
    ("floating", "_16Bit"): "float16",
    ("floating", "_32Bit"): "float32",
    ("signedinteger", "_8Bit"): "int8",
    ("signedinteger", "_16Bit"): "int16",
    ("signedinteger", "_32Bit"): "int32",
    ("signedinteger", "_64Bit"): "int64",
    ("unsignedinteger", "_8Bit"): "uint8",
    ("unsignedinteger", "_16Bit"): "uint16",
    ("unsignedinteger", "_32Bit"): "uint32",
    ("unsignedinteger", "_64Bit"): "uint64",
    ("complexfloating", "_32Bit"): "complex64",
}


def parse_type(text):
    """A type as mypy prints it, as a value of the rules."""
    plain = re.sub(r"\w+\.(?=\w)|\?", "", re.sub(r"fallback=", "", text))
    try:
        return _value(ast.parse(plain, mode="eval").body)
    except SyntaxError:
        return UNKNOWN


def _split(node):
    if not isinstance(node, ast.Subscript):
        return getattr(node, "id", ""), []
    return node.value.id, node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def _members(node):
    return _members(node.left) + _members(node.right) if isinstance(node, ast.BinOp) else [node]


def _dtypes(node):
    names = [_split(member)[0] for member in _members(node)]
    if any(name.startswith("Some") for name in names):
        names = [name for name in names if name != "Any"]
    return frozenset().union(*map(DTYPES.get, names)) if set(names) <= set(DTYPES) else None


def _rank(node):
    name, sizes = _split(node)
    return len(sizes) if name == "tuple" and not any(map(_is_ellipsis, sizes)) else None


def _is_ellipsis(node):
    return isinstance(node, ast.Constant) and node.value is ...


def _numpy_dtypes(node):
    name, bits = _split(next(iter(_split(node)[1]), None))
    name = NUMPY_NAMES.get((name, _split(bits[0])[0] if bits else ""), name)
    return frozenset({name}) if name in MARKERS else None


def _value(node):
    names = {_split(member)[0] for member in _members(node)}
    if names <= {"bool", "int", "float", "complex"}:
        return Scalar(frozenset(names))
    name, args = _split(node)
    if name in ("Tensor", "Parameter") or name.endswith("Tensor"):
        return TensorValue(_dtypes(args[0]), of_rank(_rank(args[1]))) if args else TensorValue()
    if name == "ndarray":
        return ArrayValue(_numpy_dtypes(args[1]), of_rank(_rank(args[0])))
    if name == "dtype":
        return DTypeValue(_dtypes(args[0]))
    if name in ("list", "Iterator") or (name == "tuple" and any(map(_is_ellipsis, args))):
        return Many(_value(args[0]))
    if name == "tuple":
        # A named tuple ends with its class, which is no item.
        is_item = lambda arg: _value(arg) != UNKNOWN or _split(arg)[0] in ("Any", "")  # noqa: E731
        return Items(tuple(_value(arg) for arg in args if is_item(arg)))
    return Size() if name == "Size" else UNKNOWN


def check(items, folder, **known):
    """Scores mypy on cases or programs. Refusals by torch's signatures are "other errors"."""
    subjects = {}
    for start in range(0, len(items), ITEMS_PER_MODULE):
        text, lines = module_text(items[start : start + ITEMS_PER_MODULE], **known)
        (folder / f"calls_{start}.py").write_text(text)
        subjects |= {(f"calls_{start}", line): subject for line, subject in lines.items()}
    (folder / "mypy.ini").write_text("[mypy]\nplugins = typedtorch.mypy_plugin\n")
    files = sorted({f"{name}.py" for name, _ in subjects})
    environment = {**os.environ, "TYPEDTORCH_DEBUG": "1"}
    command = [sys.executable, "-m", "mypy", *files]
    run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert run.returncode in (0, 1) and not run.stderr, run.stdout[-2000:] + run.stderr

    revealed, errors = {}, defaultdict(list)
    for found in MESSAGE.finditer(run.stdout):
        place = found["file"], int(found["line"])
        if found["severity"] == "error":
            errors[place].append(found["text"])
        elif found["text"].startswith("Revealed type is"):
            revealed[place] = parse_type(found["text"].partition(" is ")[2].strip('"'))
    assert set(errors) <= set(subjects), run.stdout[:2000]

    score = Score()
    for place, subject in subjects.items():
        is_reported = any("[torch-" in error for error in errors[place])
        if subject.error is None and errors[place] and not is_reported:
            score.faults["other errors"].append((subject, errors[place][0]))
        else:
            score.add(subject, revealed.get(place, UNKNOWN), is_reported)
    return score
