"""Modules that no run builds, checked as they are once they have been moved to a GPU."""

import re

import pytest
from analysis_harness import analyze, run_with_gpu, write

MODULE = """\
import torch
from torch import nn
class Net(nn.Module):
    def __init__(self, use_gpu=True):
        super().__init__()
        self.layer = nn.Linear(3, 3)
        self.plain = torch.ones(3)
        self.register_buffer("kept", torch.ones(3))
        self.use_gpu = use_gpu
    def {method}(self, x, state=None):
        {body}
"""


@pytest.mark.parametrize(
    ("method", "body", "raises"),
    [
        ("forward", "return self.layer(x) + torch.zeros(3)", True),
        ("forward", "return self.layer(x) * self.plain", True),
        ("forward", "return torch.cat([x, torch.zeros(3) if state is None else state])", True),
        ("sample", "return self.layer(torch.randn(3))", True),
        ("forward", "return self.layer(x) * self.kept", False),
        ("forward", "return self.layer(x) * self.plain.to(x)", False),
        ("forward", "return self.layer(x) * torch.tensor(2.0)", False),
        ("forward", "return self.layer(x)[torch.arange(2)]", False),
        ("forward", "y = torch.zeros(3); return x + (y.cuda() if self.use_gpu else y)", False),
    ],
)
def test_what_stays_on_the_cpu_is_reported(method, body, raises, tmp_path):
    call = f"eval('Net().cuda().{method}(torch.ones(3).cuda())')\n"
    path = write(tmp_path, MODULE.format(method=method, body=body) + call)
    lines = [finding.chain[0].line for finding in analyze(path).findings]
    assert lines == list(run_with_gpu(path).errors) == [11] * raises


@pytest.mark.parametrize(
    "rest", ["", "torch.ones(1).cuda()\nNet()(torch.ones(3)).sum().backward()\n"]
)
def test_a_module_that_is_kept_on_the_cpu_is_not_reported(rest, tmp_path):
    text = MODULE.format(method="forward", body="return self.layer(x) * self.plain")
    assert analyze(write(tmp_path, text + rest)).findings == ()


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("_Net", "return self.layer(x) * self.plain"),
        ("Net", "return x + self.plain if self.plain.requires_grad else x"),
        ("Augmentation", "return self.layer(x) * self.plain"),
        ("Net", "return x.numpy() if self.exports else self.layer(x)"),
        ("Net", "return self.layer(x) if self.plainly else x[:0] + torch.empty(0)"),
    ],
)
def test_what_may_never_meet_a_gpu_is_not_reported(name, body, tmp_path):
    text = MODULE.format(method="forward", body=body).replace("Net", name)
    assert analyze(write(tmp_path, text + "torch.ones(1).cuda()\n")).findings == ()


def test_a_helper_of_forward_is_checked_too(tmp_path):
    text = MODULE.format(method="forward", body="return noisy(self.layer(x))")
    text = (
        re.sub(r"self.plain = .*", "pass", text) + "def noisy(x):\n    return x + torch.rand(3)\n"
    )
    path = write(tmp_path, text + "eval('Net().cuda()(torch.ones(3).cuda())')\n")
    lines = [finding.chain[0].line for finding in analyze(path).findings]
    assert lines == list(run_with_gpu(path).errors) != []


def test_a_default_tensor_is_replaced_by_whoever_moves_the_module(tmp_path):
    text = MODULE.format(method="forward", body="return self.layer(x) * state")
    text = text.replace("state=None", "state=torch.ones(3)") + "torch.ones(1).cuda()\n"
    assert analyze(write(tmp_path, text)).findings == ()


CRITERION = """\
import torch
class BoxLoss:
    def __call__(self, scores, targets):
        weights = torch.ones(len(targets){device})
        return scores.view(2, 3).sum(1) * weights
eval("BoxLoss()(torch.ones(6).cuda(), torch.ones(2).cuda())")
"""


@pytest.mark.parametrize(("device", "raises"), [("", True), (", device=targets.device", False)])
def test_a_loss_that_is_no_module_is_given_tensors_on_a_gpu(device, raises, tmp_path):
    path = write(tmp_path, CRITERION.format(device=device))
    lines = [finding.chain[0].line for finding in analyze(path).findings]
    assert lines == list(run_with_gpu(path).errors) == [5] * raises


@pytest.mark.parametrize(
    ("name", "count"), [("net.py", 1), ("tests/net.py", 0), ("lesson_1-net.py", 0)]
)
def test_a_module_that_no_program_can_take_to_a_gpu_is_not_reported(name, count, tmp_path):
    text = MODULE.format(method="forward", body="return self.layer(x) * self.plain")
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text(f"import helper\n{text}")
    (path.parent / "helper.py").write_text("import torch\ntorch.ones(1).cuda()\n")
    assert len(analyze(path).findings) == count
