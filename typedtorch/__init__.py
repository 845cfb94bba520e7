"""Statically typed PyTorch: all of torch, plus dtype markers, generators and checked boundaries."""

from typing import TYPE_CHECKING

if not TYPE_CHECKING:
    from typedtorch.runtime.facade import attach as _attach

    _attach()
