import json
import os
from pathlib import Path

import torch
import yaml

# %% YAML by a relative path
with open("small.yaml") as file:
    config = yaml.safe_load(file)
x = torch.zeros(config["width"], *config["model"]["sizes"])
torch.nn.Linear(config["model"]["hidden"], 2)(x)  # raises

# %% JSON beside the script
path = os.path.join(os.path.dirname(os.path.abspath(__file__)), "small.json")
config = {"width": 1}
if os.path.exists(path):
    with open(path) as file:
        config = json.loads(file.read())
x = torch.zeros(config["width"])
x.view(3)  # raises

# %% pathlib
config = json.loads((Path(__file__).resolve().parent / "small.json").read_text())
x = torch.zeros(config["model"]["hidden"])
with Path("small.yaml").open("rb") as file:
    y = torch.zeros(yaml.load(file, Loader=yaml.FullLoader)["width"])
x + y  # raises

# %% a file that the program writes first
with open("small.json", "w") as file:
    json.dump({"width": 3}, file)
with open("small.json") as file:
    x = torch.zeros(json.load(file)["width"])  # inexact
x.view(3)

# %% EasyDict
from easydict import EasyDict

config = EasyDict(yaml.safe_load(open("small.yaml")))
config.extra = {"depth": 2}
config["model"].hidden = 6
x = torch.zeros(config.width, config.model["hidden"], config.extra.depth)
x.view(5, -1)  # raises

# %% Munch
from munch import Munch, munchify

config = munchify(json.load(open("small.json")))
x = torch.zeros(config.model.hidden, Munch(depth=2).depth)
x.view(5, -1)  # raises

# %% yacs
from yacs.config import CfgNode

defaults = CfgNode(new_allowed=True)
defaults.width = 1
defaults.depth = 2
defaults.model = CfgNode(new_allowed=True)
defaults.model.heads = 7
config = defaults.clone()
config.merge_from_file("small.yaml")
config.merge_from_list(["depth", "3"])
config.freeze()
x = torch.zeros(config.width, config.depth, config.model.heads, *config.model.kernel)
y = torch.zeros(defaults.width, defaults.depth)
x.view(5, -1)  # raises

# %% OmegaConf
from omegaconf import OmegaConf

config = OmegaConf.load("linked.yaml")
x = torch.zeros(config.model.inputs, config["width"]).long() * config.rate
plain = OmegaConf.to_container(config, resolve=True)
y = torch.zeros(3 if isinstance(config, dict) else plain["width"])
x.view(5, -1)  # raises

# %% a reference follows a later change
from omegaconf import OmegaConf

config = OmegaConf.merge(OmegaConf.load("linked.yaml"), {"width": 3})
x = torch.zeros(config.width)
y = torch.zeros(config.model.inputs)  # inexact
x + y

# %% Hydra
import hydra


@hydra.main(config_path="conf", config_name="config", version_base=None)
def main(config):
    model = hydra.utils.instantiate(config.model)
    y = model(torch.zeros(2, config.width))
    model(y)  # raises


main()
