import settings
from torch import nn

from .registry import register


@register
def small():
    return nn.Linear(settings.WIDTH, 5)
