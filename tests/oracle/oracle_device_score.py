"""Compares the devices that the analysis infers and reports with what happened on a GPU."""

import re
from collections import defaultdict
from itertools import product

from oracle_analysis import ITEMS_PER_MODULE, revealed_and_reported
from oracle_corpus import statement_and_result
from oracle_score import Tally

from typedtorch.analysis.models.pytorch.applications import leaves_of
from typedtorch.analysis.values.atoms import DEVICE
from typedtorch.analysis.values.devices import is_gpu
from typedtorch.analysis.values.stand_ins import as_operand
from typedtorch.analysis.values.tensors import Tensor
from typedtorch.rules.values import ArrayValue, Text

HEADER = ["import numpy as np", "import torch", "import typedtorch"]
NAMES_A_DEVICE = re.compile(r"(?i)device|cpu")


def known(operand, device):
    """Source text that makes the operand."""
    if isinstance(operand, Text):
        return f'"{device}"'
    (dtype,) = operand.dtypes
    if isinstance(operand, ArrayValue):
        return f"np.{dtype}(1)" if operand.is_scalar else f'np.ones({operand.shape}, "{dtype}")'
    return f'torch.empty({operand.shape}, dtype=torch.{dtype}, device="{device}")'


def without_rank(operand, device):
    is_tensor = not isinstance(operand, Text | ArrayValue)
    return f'torch.empty(eval("_"), device="{device}")' if is_tensor else known(operand, device)


def hiding(hidden, spelling):
    """A way to make operands that says less about those on the device `hidden`."""
    return lambda operand, device: spelling(operand) if device == hidden else known(operand, device)


VEILS = (
    without_rank,
    *(
        hiding(device, spelling)
        for device in ("cpu", "cuda")
        for spelling in (
            lambda operand: known(operand, "?").replace('"?"', 'eval("_")'),
            lambda operand: 'eval("_")',
        )
    ),
)


class DeviceScore(Tally):
    def add(self, placement, result, is_reported, is_device_failure):
        if placement.error is None:
            self._add_running(placement, result, is_reported)
        elif is_device_failure:
            self.counts["device failures"] += 1
            self._note("missed failures", not is_reported, placement, None)

    def _add_running(self, placement, result, is_reported):
        self.counts["calls that run"] += 1
        self._note("false errors", is_reported, placement, None)
        inferred = [as_operand(each) for each in leaves_of(result)]
        if len(inferred) != len(placement.actual):
            # One value stands for all, or some are no tensors.
            tensors = [each for each in inferred if type(each) is Tensor]
            inferred = (tensors[:1] or [None]) * len(placement.actual)
        for tensor, (device, rank) in zip(inferred, placement.actual, strict=True):
            self.counts["results"] += 1
            is_known = type(tensor) is Tensor and tensor.device is not DEVICE
            is_wrong = is_known and is_gpu(tensor.device) != (device == "cuda")
            self._note("unknown devices", not is_known, placement, None)
            self._note("wrong", is_wrong, placement, "the other device")
            # Only a tensor without axes may meet one on another device.
            has_axes = type(tensor) is Tensor and tensor.has_axes
            fault = "assumed axes" if placement.op.endswith(".topk") else "wrong"
            self._note(fault, has_axes and not rank, placement, "an axis")

    def figures(self):
        return {
            "calls that run": f"{self.counts['calls that run']:,}",
            "wrong devices": len(self.faults["wrong"]),
            "errors on calls that run": len(self.faults["false errors"]),
            "axes assumed of `topk`": len(self.faults["assumed axes"]),
            "devices known": f"{self.share('unknown devices', 'results'):.1f}%",
            "calls that fail for a device": f"{self.counts['device failures']:,}",
            "of those reported": f"{self.share('missed failures', 'device failures'):.1f}%",
        }


def device_failures(placements):
    """All of these calls run on the CPU. Some fail on a GPU for want of a kernel instead."""
    errors_on_gpu = defaultdict(str)
    for each in placements:
        if "cpu" not in each.devices:
            errors_on_gpu[each.source, each.operands] = each.error
    return {
        each
        for each in placements
        if each.error
        and (not errors_on_gpu[each.source, each.operands] or NAMES_A_DEVICE.search(each.error))
    }


def score_devices(placements, folder, makers=(known,)):
    """Each of the `makers` spells the operands in its own way."""
    score, failures = DeviceScore(), device_failures(placements)
    for make, start in product(makers, range(0, len(placements), ITEMS_PER_MODULE)):
        text, subjects = HEADER.copy(), {}
        for placement in placements[start : start + ITEMS_PER_MODULE]:
            operands = enumerate(zip(placement.operands, placement.devices, strict=True))
            statement, result = statement_and_result(placement)
            text.append(f"def case_{len(text)}():")
            text += (f"    x{at} = {make(*each)}" for at, each in operands)
            text.append(f"    {statement or 'pass'}; reveal_type({result})")
            subjects[len(text)] = placement
        (path := folder / "main.py").write_text("\n".join(text) + "\n")
        revealed, reported = revealed_and_reported(str(path), lambda value: value, "torch-device")
        for line, placement in subjects.items():
            score.add(placement, revealed.get(line), line in reported, placement in failures)
    return score
