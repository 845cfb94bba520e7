"""An inverse FFT is run on a bfloat16 spectrum."""

import torch


def broken() -> object:
    weight = torch.randn(8, 8, dtype=torch.bfloat16)
    spectrum = torch.zeros_like(weight)
    spectrum[1, 2] = 0.5
    delta = torch.fft.ifft2(spectrum).real  # bug
    return weight + delta


def fixed() -> object:
    weight = torch.randn(8, 8, dtype=torch.bfloat16)
    spectrum = torch.zeros_like(weight)
    spectrum[1, 2] = 0.5
    delta = torch.fft.ifft2(spectrum.float()).real.to(weight.dtype)
    return weight + delta
