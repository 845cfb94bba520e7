"""Stores the samples, for processes that cannot import torch's databases. See `oracle_workers`."""

import pickle
import sys
from pathlib import Path

from oracle_modules import filled_samples
from oracle_sweep import all_samples, database_samples, prepare


def can_be_stored(sample):
    try:
        pickle.dumps(sample)
    except (AttributeError, TypeError, RuntimeError, pickle.PicklingError):
        return False
    return True


def main(output, limit):
    prepare()
    by_op = all_samples(database_samples(), int(limit)).values()
    ops = [list(filter(can_be_stored, found)) for found in by_op]
    layers = list(filter(can_be_stored, filled_samples(int(limit))))
    Path(output).write_bytes(pickle.dumps((ops, layers)))


if __name__ == "__main__":
    main(*sys.argv[1:])
