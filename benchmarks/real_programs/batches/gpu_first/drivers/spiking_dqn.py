import contextlib
import itertools
import os
import runpy
import sys

from torch.optim.optimizer import register_optimizer_step_post_hook

# The script has no option for a short run.
steps = itertools.count()
register_optimizer_step_post_hook(lambda *_: next(steps) == 2 and sys.exit())
sys.argv[1:] = ["--use-cuda"]
with contextlib.suppress(SystemExit):
    runpy.run_path(os.path.abspath("dqn_state.py"), run_name="__main__")
