"""Real and imaginary parts are stacked as floats and handed to istft."""

import torch


def broken() -> object:
    window = torch.hann_window(32)
    spec = torch.stft(torch.randn(256), 32, window=window, return_complex=True)
    gain = torch.rand(spec.shape)
    cleaned = torch.stack((spec.real * gain, spec.imag * gain), dim=-1)
    return torch.istft(cleaned, 32, window=window)  # bug


def fixed() -> object:
    window = torch.hann_window(32)
    spec = torch.stft(torch.randn(256), 32, window=window, return_complex=True)
    gain = torch.rand(spec.shape)
    cleaned = torch.complex(spec.real * gain, spec.imag * gain)
    return torch.istft(cleaned, 32, window=window)
