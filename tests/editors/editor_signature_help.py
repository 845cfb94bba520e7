"""What basedpyright's signature help lists for everyday calls, on stock torch and with the stubs.

Run it for the figures: python tests/editors/editor_signature_help.py
"""

import sys
import tempfile
from pathlib import Path

from editor_checkers import stock_python
from editor_server import language_server

PROGRAM = "import torch\nimport torch.nn.functional as F\nx = torch.rand(3)\n"
CALLS = (
    *("torch.zeros", "torch.randn", "torch.arange", "torch.tensor", "torch.full", "torch.randint"),
    *("torch.zeros_like", "torch.cat", "torch.stack", "torch.where", "torch.matmul", "torch.add"),
    *("torch.exp", "torch.topk", "torch.multinomial", "x.view", "x.reshape", "x.transpose"),
    *("x.to", "x.sum", "x.mean", "x.max", "x.argmax", "x.clamp", "x.masked_fill", "x.item"),
    *("F.softmax", "F.cross_entropy", "F.dropout", "F.layer_norm"),
)


def signature_help(python=sys.executable):
    """Call -> the labels of its entries."""
    with tempfile.TemporaryDirectory() as folder, language_server(Path(folder), python) as server:
        answers = {call: server.ask("signatureHelp", f"{PROGRAM}{call}(|)") for call in CALLS}
    return {call: [each["label"] for each in answers[call]["signatures"]] for call in CALLS}


def main():
    print("| Types | Entries | Most for one call | Characters |\n" + "|---" * 4 + "|")
    for name, python in (("stock torch", stock_python()), ("typedtorch", sys.executable)):
        found = signature_help(python).values()
        length = sum(len(label) for labels in found for label in labels)
        print(f"| {name} | {sum(map(len, found))} | {max(map(len, found))} | {length:,} |")


if __name__ == "__main__":
    main()
