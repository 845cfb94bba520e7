"""Small programs for the tests of the commands. Each mistake is on line 4."""

import json

BUG = """\
import torch

def sample():
    return torch.multinomial(torch.rand(4), 2).mean()
"""
LOSSY = "import torch\n\ncounts = torch.arange(3)\ncounts.fill_(0.5)\n"
CLEAN = "import torch\n\nweights = torch.rand(4)\n"
AVERAGE = "import torch\n\ndef average(values):\n    return values.mean()\n"
CALLER = "import torch\nfrom stats import average\n\naverage(torch.arange(3))\n"


def notebook(*cells):
    cells = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "# Title"}, *cells]})
