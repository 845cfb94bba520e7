"""Autograd's graph: what `backward` needs again, and the steps that free or change it first."""

from typing import Final

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.findings.log import place_of
from typedtorch.analysis.findings.report import Note
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.pytorch.applications import Application, leaves_of
from typedtorch.analysis.models.registry import words
from typedtorch.analysis.values.atoms import Site, Value
from typedtorch.analysis.values.containers import Dict
from typedtorch.analysis.values.tensors import CHANGED, FREED, Node, Tensor

_SAVING_RESULT: Final = words("relu sigmoid tanh exp sqrt softmax log_softmax")
_SAVING_WEIGHTS: Final = words("linear conv1d conv2d conv3d conv_transpose2d")
_SAVING: Final = (_SAVING_RESULT | _SAVING_WEIGHTS) | words(
    """matmul mm bmm pow log embedding batch_norm layer_norm lstm rnn mse_loss cross_entropy
    nll_loss binary_cross_entropy binary_cross_entropy_with_logits"""
)
_MOST_LEVELS: Final = 2
_OPTIONS: Final = words("gradient retain_graph create_graph")
_MISTAKES: Final = {
    CHANGED: (
        "`backward` needs a tensor as it was in the forward pass, but it has been changed in "
        "place; write the change to a new tensor, or make it after `backward`",
        "it is changed here",
    ),
    FREED: (
        "`backward` goes through a graph a second time, but the first time freed it; call "
        "`.detach()` on what is carried over, or pass `retain_graph=True` the first time",
        "the graph is freed here",
    ),
}


def record(frame: Frame, applied: Application, operands: list[Tensor]) -> None:
    """The results are new tensors, through which gradients flow to these operands."""
    tracked = [each for each in operands if each.requires_grad is True]
    parents = tuple({each.node: None for each in tracked if each.node is not None})
    saves = applied.name in _SAVING or (applied.name == "mul" and len(applied.tensors) == 2)
    node = parents[0] if len(parents) == 1 and not saves else Node(frame.heap, parents, saves)
    for result in applied.results:
        result.node = node
    # Autocast saves copies.
    if frame.run.autocast or not applied.results:
        return
    if applied.name in _SAVING_RESULT:
        node.keeps = applied.results[0]
    elif applied.name in _SAVING_WEIGHTS and operands[0] in tracked and applied.weights:
        node.weights = tuple(each for each in applied.weights if (each.facts.rank or 0) > 1)
        frame.run.nodes_with_weights.append(node)


def forget(summary: Value, level: int = 0) -> None:
    """For a value that stands for several, each of which has a graph of its own."""
    for each in leaves_of(summary):
        if type(each) is Tensor:
            each.node = None
        elif type(each) is Dict and level < _MOST_LEVELS:
            forget((*each.entries.known.values(), each.entries.rest), level + 1)


def notice_write(frame: Frame, target: Tensor) -> None:
    if target.node is not None and target.node.keeps is target:
        frame.heap.write(target.node, CHANGED, frame.site)


def notice_step(frame: Frame, parameters: set[Tensor]) -> None:
    """An optimiser changes those of its parameters that have a gradient."""
    run = frame.run
    changed = parameters & run.differentiated
    waiting = [node for node in run.nodes_with_weights if node.slots[FREED] is None]
    run.nodes_with_weights = []
    for node in waiting:
        if changed.isdisjoint(node.weights):
            run.nodes_with_weights.append(node)
        else:
            frame.heap.write(node, CHANGED, frame.site)


def differentiate(frame: Frame, root: Tensor, arguments: Arguments) -> None:
    frame.run.differentiated = set()
    is_plain = arguments.keywords.keys() <= _OPTIONS and len(arguments.positional) < 5
    if root.node is None or root.requires_grad is not True or not is_plain:
        return
    nodes, seen = [root.node], {root.node}
    for node in nodes:
        nodes += (parent for parent in node.parents if parent not in seen)
        seen.update(node.parents)
    saving = [node for node in nodes if node.saves]
    _check(frame, saving)
    frame.run.differentiated = {weight for node in saving for weight in node.weights}
    retains = arguments.get(2, "retain_graph"), arguments.get(3, "create_graph")
    for node in saving if all(each is None or each is False for each in retains) else ():
        frame.heap.write(node, FREED, frame.site)


def _check(frame: Frame, nodes: list[Node]) -> None:
    findings = frame.run.log.findings
    for cell, (message, cause) in _MISTAKES.items():
        sites = (node.slots[cell] for node in nodes)
        if site := next((each for each in sites if type(each) is Site), None):
            known = len(findings)
            reporting.report(frame, "torch-grad", message, notes=[Note(place_of(site), cause)])
            # A later round of a loop joins what is carried over, and so loses its node.
            frame.run.lasting.update(findings[known:])
            return
