import os
import runpy
import sys

sys.argv[1:] = [
    "--env-id",
    "Pendulum-v1",
    "--total-timesteps",
    "12",
    "--learning-starts",
    "5",
    "--buffer-size",
    "50",
]
runpy.run_path(os.path.abspath("td3_continuous_action.py"), run_name="__main__")
