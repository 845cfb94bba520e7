"""Copying a spectrum into a real padding buffer throws away the imaginary parts."""

import torch


def broken() -> object:
    field = torch.sin(torch.arange(8) * torch.pi / 4)
    modes = torch.fft.rfft(field)
    padded = torch.zeros(9)
    padded[:5] = modes  # bug
    return (torch.fft.irfft(padded) * 2).max().item()


def fixed() -> object:
    field = torch.sin(torch.arange(8) * torch.pi / 4)
    modes = torch.fft.rfft(field)
    padded = torch.zeros(9, dtype=modes.dtype)
    padded[:5] = modes
    return (torch.fft.irfft(padded) * 2).max().item()
