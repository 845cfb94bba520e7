import argparse

import torch

# %% parents, lists and subcommands
shared = argparse.ArgumentParser(add_help=False)
shared.add_argument("--width", type=int, default=4)
parser = argparse.ArgumentParser(parents=[shared])
parser.add_argument("--sizes", type=int, nargs="+", default=[1])
parser.add_argument("--double", action="store_true")
commands = parser.add_subparsers(dest="command")
train = commands.add_parser("train")
train.add_argument("steps", type=int)
train.add_argument("--depth", type=int, default=7)
args = parser.parse_args(["--sizes", "2", "3", "--wid=5", "--double", "train", "6"])
x = torch.zeros(args.width, *args.sizes, args.steps, args.depth, len(args.command))
y = x.double() if args.double else x
torch.nn.Linear(5, 1)(y)  # raises

# %% click
import click


@click.command()
@click.option("--batch-size", "-b", default=4)
@click.option("--width", type=int, default="6")
@click.option("--double/--single", default=False)
def main(batch_size, width, double):
    x = torch.zeros(batch_size, width, dtype=torch.float64 if double else torch.float32)
    x.view(5, -1)  # raises


main()

# %% Fire
import fire


def train(width=6):
    x = torch.zeros(width)
    x.view(5, -1)  # raises


fire.Fire(train)

# %% tyro
from dataclasses import dataclass

import tyro


@dataclass
class Options:
    width: int = 6


x = torch.zeros(tyro.cli(Options).width)
x.view(5, -1)  # raises

# %% Abseil
from absl import app, flags

flags.DEFINE_integer("typed_width", 6, "The width.")
FLAGS = flags.FLAGS


def main(argv):
    x = torch.zeros(FLAGS.typed_width)
    x.view(5, -1)  # raises


app.run(main)
