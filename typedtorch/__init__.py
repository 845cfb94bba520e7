"""Statically typed PyTorch."""
