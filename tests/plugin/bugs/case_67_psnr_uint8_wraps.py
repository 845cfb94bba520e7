"""Differences of 8-bit images wrap around inside a PSNR helper."""

import torch


def psnr(a: torch.Tensor, b: torch.Tensor) -> float:
    mse = ((a - b) ** 2).sum() / a.numel()
    return float(10 * torch.log10(255**2 / mse))


def broken() -> object:
    clean = torch.full((3, 4, 4), 0.2).mul(255).to(torch.uint8)
    noisy = torch.full((3, 4, 4), 0.6).mul(255).to(torch.uint8)
    return psnr(clean, noisy)  # bug


def fixed() -> object:
    clean = torch.full((3, 4, 4), 0.2).mul(255).to(torch.uint8)
    noisy = torch.full((3, 4, 4), 0.6).mul(255).to(torch.uint8)
    return psnr(clean.float(), noisy.float())
