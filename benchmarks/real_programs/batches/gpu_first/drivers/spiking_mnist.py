import os
import runpy
import sys

import torch
import torchvision

# A few random images stand in for the download.
torchvision.datasets.MNIST.return_value = [(torch.rand(1, 28, 28), digit) for digit in range(8)]
sys.argv[1:] = ["-T", "2", "-b", "4", "-epochs", "1", "-j", "0"]
runpy.run_path(os.path.abspath("lif_fc_mnist.py"), run_name="__main__")
