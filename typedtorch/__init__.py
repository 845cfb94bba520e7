"""Statically typed PyTorch: all of torch, plus dtype markers, generators and checked boundaries."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    # Generated, in the stub package `typedtorch-stubs`.
    from typedtorch._facade import *  # noqa: F403
else:
    from typedtorch.runtime.facade import attach as _attach

    _attach()
