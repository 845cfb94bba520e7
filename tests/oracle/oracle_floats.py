"""Runs ops and layers with one integer made a float. See `oracle_corpus.floats`."""

import pickle
import sys
from itertools import islice
from pathlib import Path

import oracle_modules
from oracle_calls import outcome_of
from oracle_sweep import all_samples, database_samples, prepare


def with_floats(sample):
    return islice(sample.changes([int], float), 6)


def layer_case(options):
    """The constructor's call, and whether building the layer raises."""
    return options.op, options.call(), outcome_of(options.run)[1]


def main(output):
    prepare()
    samples = (each for found in all_samples(database_samples(), 3).values() for each in found)
    running = [each for each in samples if each.case("").error is None]
    ops = [varied.case("float") for each in running for varied in with_floats(each)]
    layers = list(oracle_modules.samples(limit=2))
    built = [layer_case(each) for options, _ in layers for each in with_floats(options)]
    Path(output).write_bytes(pickle.dumps((ops, built)))


if __name__ == "__main__":
    main(*sys.argv[1:])
