import os
import runpy
import sys

sys.argv[1:] = [
    "--total-timesteps",
    "32",
    "--num-envs",
    "2",
    "--num-steps",
    "8",
    "--update-epochs",
    "1",
]
runpy.run_path(os.path.abspath("ppo.py"), run_name="__main__")
