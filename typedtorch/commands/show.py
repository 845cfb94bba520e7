"""`typedtorch show`: prints the source with what is known of each tensor."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Final, TypeAlias

from typedtorch.analysis.findings.report import Observation
from typedtorch.analysis.run.policy import Texts
from typedtorch.analysis.run.results import family_of
from typedtorch.commands import formats
from typedtorch.commands.outcome import Outcome, analyze, count
from typedtorch.commands.positions import position_of, printable, shown_path
from typedtorch.commands.request import read_request

# The ways of reaching each name that a line assigns.
Assignments: TypeAlias = dict[str, list[Observation]]

_MAX_WAYS: Final = 3
_MAX_DTYPES: Final = 2
_MAX_LOSSES: Final = 5
_MAX_CODE_WIDTH: Final = 72


def show(args: Namespace) -> int:
    outcome = analyze(read_request(args), args.workers, observe=True)
    texts = Texts()
    by_file = _group(outcome, for_any_caller=args.output == "json")
    for problem in outcome.problems():
        print(*formats.text_lines(problem, texts), sep="\n", file=sys.stderr)
    if args.output == "json":
        lines = _json_lines(_observations(by_file), texts)
    else:
        lines = _text_lines(by_file, outcome, texts)
    for line in lines:
        print(line)
    return 0 if outcome.is_finished() else 2


def _group(outcome: Outcome, for_any_caller: bool) -> dict[str, dict[int, Assignments]]:
    """Where real runs reach an assignment, the check of its function alone is left out.

    A package has callers that were not seen, so `for_any_caller` keeps it there.
    """
    by_file: dict[str, dict[int, Assignments]] = {file: {} for file in outcome.checked_files()}
    is_in_package = outcome.request.project.is_in_package
    exported = set(filter(is_in_package, by_file)) if for_any_caller else set()
    reports = (result.report for result in outcome.results.values())
    observations = dict.fromkeys(each for report in reports for each in report.observations)
    tensors = {each[:3] for each in observations if each.is_tensor}
    reached = {each[:3] for each in observations if each.is_reached}
    for each in observations:
        is_shown = each.is_reached or each[:3] not in reached or each.file in exported
        if is_shown and each.file in by_file and each[:3] in tensors:
            by_file[each.file].setdefault(each.line, {}).setdefault(each.name, []).append(each)
    return by_file


def _observations(by_file: dict[str, dict[int, Assignments]]) -> Iterator[Observation]:
    for by_line in by_file.values():
        for line in sorted(by_line):
            for ways in by_line[line].values():
                yield from ways


def _json_lines(observations: Iterable[Observation], texts: Texts) -> Iterable[str]:
    return dict.fromkeys(
        json.dumps(
            position_of(each.file, each.line, texts).as_json()
            | {"name": each.name, "dtypes": each.dtypes, "shape": each.shape, "device": each.device}
        )
        for each in observations
    )


def _text_lines(
    by_file: dict[str, dict[int, Assignments]], outcome: Outcome, texts: Texts
) -> Iterator[str]:
    for file, by_line in by_file.items():
        # A folder's files without tensors would only be in the way.
        if by_line or file in outcome.request.named:
            yield printable(shown_path(file))
            yield from _listing(file, by_line, texts)
            yield ""
    yield from outcome.summary()
    sites = {(each.loss, each.file, each.line, each.name) for each in _observations(by_file)}
    losses = Counter(loss for loss, *_ in sites if loss)
    if losses:
        yield "\nMost was lost here:"
    for loss in sorted(losses, key=lambda each: (-losses[each], each))[:_MAX_LOSSES]:
        position = position_of(loss.place.file, loss.place.line, texts)
        yield f"{position}: {count(losses[loss], 'tensor')}: {printable(loss.text)}"


def _listing(file: str, by_line: dict[int, Assignments], texts: Texts) -> Iterator[str]:
    text, cells = texts.of(file)
    lines = [printable(line.expandtabs().rstrip()) for line in text.rstrip().split("\n")]
    widths = (len(line) for number, line in enumerate(lines, 1) if number in by_line)
    width = max((each for each in widths if each <= _MAX_CODE_WIDTH), default=0)
    cell_starts = {cell.first_line: cell.number for cell in cells}
    use_color = formats.wants_color()
    first_line = 1
    for number, line in enumerate(lines, 1):
        if number in cell_starts:
            first_line = number
            yield f"cell {cell_starts[number]}"
        if number in by_line:
            facts = formats.colored(f"# {_describe_line(by_line[number])}", "note", use_color)
            line = f"{line:{width}}  {facts}"
        yield f"{number - first_line + 1:5}  {line}".rstrip()


def _describe_line(assignments: Assignments) -> str:
    if len(assignments) == 1:
        return describe_ways(next(iter(assignments.values())))
    return "; ".join(f"{name}: {describe_ways(ways)}" for name, ways in assignments.items())


def describe_ways(ways: list[Observation], with_cpu: bool = False) -> str:
    """Such as `float32 (B, 4) or (B, 8) or int64 ()`."""
    distinct = dict.fromkeys(
        (_describe_dtypes(each.dtypes), _describe_shape(each, with_cpu)) for each in ways
    )
    ordered = sorted(distinct, key=lambda way: (way[0] == "?", way[0]))
    parts = [
        shape if index and dtype == ordered[index - 1][0] else f"{dtype} {shape}"
        for index, (dtype, shape) in enumerate(ordered[:_MAX_WAYS])
    ]
    if len(ordered) > _MAX_WAYS:
        parts.append(f"{len(ordered) - _MAX_WAYS} more")
    return " or ".join(parts)


def _describe_dtypes(dtypes: tuple[str, ...] | None) -> str:
    if dtypes and len(dtypes) <= _MAX_DTYPES:
        return "|".join(dtypes)
    return family_of(dtypes) or "?"


def _describe_shape(observation: Observation, with_cpu: bool) -> str:
    shape = ("...",) if observation.shape is None else observation.shape
    sizes = ", ".join("?" if size is None else str(size) for size in shape)
    is_said = observation.device is not None and (with_cpu or observation.device != "cpu")
    return f"({sizes}) on {observation.device}" if is_said else f"({sizes})"
