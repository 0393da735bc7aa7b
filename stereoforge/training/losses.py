"""Per-pixel losses, B×1×H×W in float32, and the one way to reduce them."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from stereoforge.tensors import full_precision

C1, C2 = 0.01**2, 0.03**2  # SSIM's constants, for values in [0, 1]


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """The mean where `mask` is True; zero if it never is."""
    return torch.where(mask, values, 0.0).sum() / mask.sum().clamp(min=1)


def gaussian_blur(images: Tensor, sigma: float, radius: int) -> Tensor:
    """Separable, with a reflected border."""
    taps = torch.exp(-(torch.arange(-radius, radius + 1, device=images.device) ** 2) / (2 * sigma**2))
    kernel = (taps / taps.sum()).expand(images.shape[1], 1, 1, -1)
    with full_precision(images):
        blurred = F.conv2d(F.pad(images, (radius,) * 4, "reflect"), kernel, groups=images.shape[1])
        return F.conv2d(blurred, kernel.transpose(2, 3), groups=images.shape[1])


class _BoxMean(torch.autograd.Function):
    """Over 3×3 with a reflected border. On a CPU, adding shifted slices is several times quicker than pooling."""

    @staticmethod
    def _summed(x: Tensor, *, backward: bool) -> Tensor:
        for axis in (-2, -1):
            rest, total = x.shape[axis] - 1, x.clone()
            for start in (0, 1):
                total.narrow(axis, start, rest).add_(x.narrow(axis, 1 - start, rest))
            for edge, beside in ((1, 0), (-2, -1)) if backward else ((0, 1), (-1, -2)):
                total.select(axis, edge).add_(x.select(axis, beside))
            x = total
        return x.mul_(1 / 9)

    @staticmethod
    def forward(_: Any, images: Tensor) -> Tensor:
        return _BoxMean._summed(images, backward=False)

    @staticmethod
    def backward(_: Any, gradient: Tensor) -> Tensor:
        return _BoxMean._summed(gradient, backward=True)


def _local_mean(images: Tensor, window: int) -> Tensor:
    if window > 3:
        return gaussian_blur(images, 1.5, window // 2)
    return _BoxMean.apply(images) if images.is_cpu else F.avg_pool2d(F.pad(images, (1,) * 4, "reflect"), 3, 1)


def ssim(a: Tensor, b: Tensor, window: int = 3) -> Tensor:
    """Structural similarity per pixel and channel: a 3×3 box, or for wider windows a Gaussian of deviation 1.5.

    It is written in the views' sum and difference, which needs the fewest operations.
    """
    sides = a + b, a - b
    means = [_local_mean(side, window) for side in sides]
    means = [mean * mean for mean in means]
    spreads = [_local_mean(side * side, window) - mean for side, mean in zip(sides, means, strict=True)]
    luminance, structure = means[0] + 2 * C1, spreads[0] + 2 * C2
    return (luminance - means[1]) * (structure - spreads[1]) / ((luminance + means[1]) * (structure + spreads[1]))


def photometric_error(target: Tensor, rebuilt: Tensor, ssim_share: float = 0.85, window: int = 3) -> Tensor:
    """ssim_share·(1 − SSIM)/2 + (1 − ssim_share)·L1, averaged over channels."""
    target, rebuilt = target.contiguous(), rebuilt.contiguous()  # three channels last are slow to work on
    similarity, distance = (
        each.mean(1, keepdim=True) for each in (ssim(target, rebuilt, window), (target - rebuilt).abs())
    )
    return torch.add((1 - similarity) * (ssim_share / 2), distance, alpha=1 - ssim_share)


def edge_aware_smoothness(disparity: Tensor, image: Tensor) -> Tensor:
    """|∂d|·exp(−|∂I|), summed over both axes; zero past the last row and column."""
    across, down = (
        disparity.diff(dim=axis).abs() * torch.exp(-image.diff(dim=axis).abs().mean(1, keepdim=True)) for axis in (3, 2)
    )
    return F.pad(across, (0, 1)) + F.pad(down, (0, 0, 0, 1))
