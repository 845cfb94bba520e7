"""Prints how the rules, the analysis and the plugin compare with real torch, in several minutes.

With the argument `sizes`, it prints the figures of shapes and size errors instead. With `devices`,
it prints those of device errors, and on a real GPU also those of CUDA's dtypes and shapes.
"""

import sys
import tempfile
from pathlib import Path

import oracle_corpus as corpus
import torch
from oracle_analysis import analyze
from oracle_device_score import VEILS, score_devices
from oracle_mypy import check
from oracle_names import public_names
from oracle_score import score_blurred, score_known
from oracle_size_programs import score_programs
from oracle_size_score import score_sizes, score_symbolic, score_veiled

from typedtorch.rules import has_rule

CERTAIN = ("calls that run", "wrong dtypes or ranks", "errors on calls that run")
SOUND_AND_EXACT = ("calls that run", "wrong shapes", "errors on calls that run", "shapes exact")


def show(title, score, only=None):
    print(f"\n{title}")
    for name, figure in score.figures().items():
        if only is None or name in only:
            print(f"  {name:<36}{figure:>10}")
    if "other errors" in score.faults:
        print(
            f"  {'refused by a signature, not scored':<36}{len(score.faults['other errors']):>10,}"
        )


def show_sizes():
    sizes = corpus.sizes(samples_per_op=200, perturbed_per_op=20)
    for title, cases in (("Ops", sizes.ops), ("Layers", sizes.layers)):
        show(f"{title}, known sizes", score_sizes(cases))
        show(f"{title}, symbolic sizes", score_symbolic(cases), SOUND_AND_EXACT)
        show(f"{title}, sizes veiled in other ways", score_veiled(cases[::4]), SOUND_AND_EXACT[:3])
    show("Random programs, known sizes", score_programs(3000, is_symbolic=False))
    show("Random programs, symbolic sizes", score_programs(3000, is_symbolic=True))


def show_devices():
    has_gpu = torch.cuda.is_available()
    print(f"torch {torch.__version__}, {torch.cuda.get_device_name() if has_gpu else 'emulated'}")
    placements = corpus.placements()
    running = [each for each in placements if each.error is None]
    with tempfile.TemporaryDirectory() as name:
        show("Operands on two devices", score_devices(placements, Path(name)))
        veiled = score_devices(running, Path(name), VEILS)
        show(
            "With less known of them", veiled, (*CERTAIN, "wrong devices", "axes assumed of `topk`")
        )
    if has_gpu:
        show("Ops and layers on CUDA", score_known(corpus.calls_on_cuda()), CERTAIN)


def main():
    names = public_names()
    print(f"torch {torch.__version__}")
    print(f"{sum(map(has_rule, names)):,} of {len(names):,} public names have a rule")
    calls = corpus.calls()
    show("Ops, known operands, by the rules", score_known(calls))
    show("Ops, unknown operands, by the rules", score_blurred(calls), CERTAIN)
    show("Layers, known operands, by the rules", score_known(corpus.layers()))
    show("Layers, unknown operands, by the rules", score_blurred(corpus.layers()), CERTAIN)
    with tempfile.TemporaryDirectory() as name:
        folder, spelled = Path(name), corpus.spelled(calls)
        show("Ops, known operands, through the analysis", analyze(spelled, folder))
        unknown = analyze(spelled, folder, has_dtype=False, has_rank=False)
        show("Ops, unknown operands, through the analysis", unknown, CERTAIN)
        show("Random programs, through the analysis", analyze(corpus.programs(2000), folder))
        show("Ops, known operands, through mypy", check(spelled, folder))
        unknown = check(spelled, folder, has_dtype=False, has_rank=False)
        show("Ops, unknown operands, through mypy", unknown, CERTAIN)
        show("Random programs, through mypy", check(corpus.programs(2000), folder))


if __name__ == "__main__":
    {"": main, "sizes": show_sizes, "devices": show_devices}[" ".join(sys.argv[1:])]()
