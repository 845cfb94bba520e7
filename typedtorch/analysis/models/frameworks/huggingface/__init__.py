"""Hugging Face's transformers. The registry imports this when a program first names the library."""

from typedtorch.analysis.models.frameworks.huggingface import (
    collators,
    networks,
    outputs,
    subclasses,
    tokenizers,
    trainer,
)

__all__ = ["collators", "networks", "outputs", "subclasses", "tokenizers", "trainer"]
