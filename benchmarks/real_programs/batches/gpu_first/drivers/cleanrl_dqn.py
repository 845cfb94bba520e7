import os
import runpy
import sys

sys.argv[1:] = [
    "--total-timesteps",
    "30",
    "--learning-starts",
    "5",
    "--batch-size",
    "4",
    "--buffer-size",
    "50",
]
runpy.run_path(os.path.abspath("dqn.py"), run_name="__main__")
