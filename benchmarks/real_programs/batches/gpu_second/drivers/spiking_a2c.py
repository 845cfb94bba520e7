import itertools
import multiprocessing
import os
import runpy
import sys

from torch.optim.optimizer import register_optimizer_step_post_hook

# The script has no option for a short run.
steps = itertools.count()
register_optimizer_step_post_hook(lambda *_: next(steps) == 2 and sys.exit())
sys.argv[1:] = []
try:
    runpy.run_path(os.path.abspath("a2c.py"), run_name="__main__")
except SystemExit:
    pass
finally:
    for worker in multiprocessing.active_children():
        worker.terminate()
