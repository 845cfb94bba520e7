"""Compares what a checker says about one program with the ground truth."""

from dataclasses import dataclass
from pathlib import Path
from typing import Final

from .checker import Checker, CheckerStopped, Claim, Messages
from .running import Observation
from .sources import Files, with_edit
from .truth import Mutant, Truth

_ORIGINAL: Final = "original"


@dataclass(frozen=True)
class Site:
    """One `name = value` that assigned a tensor."""

    seen: list[Observation]
    claims: list[Claim]
    grades: list[str]


@dataclass(frozen=True)
class Verdict:
    mutant: Mutant
    said: list[str]  # the messages that the original program does not get
    caught: bool
    located: bool


@dataclass(frozen=True)
class Result:
    sites: dict[str, Site]
    shown: bool  # whether the checker told its claims
    alarms: list[str]
    verdicts: list[Verdict]
    failures: list[str]


def measure(checker: Checker, files: Files, truth: Truth, folder: Path) -> Result:
    """A checker that stops gets no credit, and the program still counts."""
    mutants = {f"mutant{number}": mutant for number, mutant in enumerate(truth.mutants)}
    copies = {copy: with_edit(files, mutant.file, mutant.edit) for copy, mutant in mutants.items()}
    messages, claims, failures = {}, None, []
    try:
        messages = checker.check(copies | {_ORIGINAL: files}, folder / "check")
    except CheckerStopped as error:
        failures.append(f"check: {error}")
    try:
        claims = checker.show(files, folder / "show")
    except CheckerStopped as error:
        failures.append(f"show: {error}")

    sites = {}
    for site, seen in truth.seen.items():
        own_claims = (claims or {}).get(site, [])
        sites[site] = Site(seen, own_claims, grade(own_claims, seen))
    original = messages.get(_ORIGINAL, {})
    return Result(
        sites,
        shown=claims is not None,
        alarms=[text for key, text in original.items() if key.severity == "error"],
        verdicts=[
            _judge(mutant, messages.get(copy, {}), original) for copy, mutant in mutants.items()
        ],
        failures=failures,
    )


def grade(claims: list[Claim], seen: list[Observation]) -> list[str]:
    """Which of `dtype`, `rank`, `sizes` and `wrong` the claims about one site earn."""
    dtypes = [[dtype] for dtype, _, _ in seen]
    shapes: list[object] = [shape for _, shape, _ in seen]
    ranks = [len(shape) for _, shape, _ in seen]
    is_admitted = any(_admits(claim, observation) for claim in claims for observation in seen)
    earned = {
        "dtype": any(claim["dtypes"] in dtypes for claim in claims),
        "rank": any(_rank(claim) in ranks for claim in claims),
        "sizes": any(claim["shape"] in shapes for claim in claims),
        "wrong": bool(claims) and not is_admitted,
    }
    return [name for name, holds in earned.items() if holds]


def _rank(claim: Claim) -> int | None:
    shape = claim["shape"]
    return None if shape is None or "..." in shape else len(shape)


def _admits(claim: Claim, observation: Observation) -> bool:
    dtype, shape, device = observation
    return (
        (claim["dtypes"] is None or dtype in claim["dtypes"])
        and claim["device"] in (None, device)
        and (claim["shape"] is None or _admits_shape(claim["shape"], shape))
    )


def _admits_shape(claimed: list[int | str | None], shape: list[int]) -> bool:
    if claimed[:1] == ["..."]:
        claimed = [*[None] * (len(shape) - len(claimed) + 1), *claimed[1:]]
    symbols: dict[str, int] = {}
    return len(claimed) == len(shape) and all(
        (symbols.setdefault(entry, size) if isinstance(entry, str) else entry) in (None, size)
        for entry, size in zip(claimed, shape, strict=True)
    )


def _judge(mutant: Mutant, messages: Messages, original: Messages) -> Verdict:
    new = {key: text for key, text in messages.items() if key not in original}
    caught = any(key.severity == "error" for key in new)
    places = mutant.raised, f"{mutant.file}:{mutant.line}"
    located = caught and any(key.site in places for key in new)
    return Verdict(mutant, list(new.values()), caught, located)
