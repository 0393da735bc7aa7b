"""Per-pixel losses, B×1×H×W in float32, and the one way to reduce them."""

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


def _local_mean(images: Tensor, window: int) -> Tensor:
    if window > 3:
        return gaussian_blur(images, 1.5, window // 2)
    kernel = images.new_full((images.shape[1], 1, 3, 3), 1 / 9)
    with full_precision(images):
        return F.conv2d(F.pad(images, (1,) * 4, "reflect"), kernel, groups=images.shape[1])


def ssim(a: Tensor, b: Tensor, window: int = 3) -> Tensor:
    """Structural similarity per pixel and channel: a 3×3 box, or for wider windows a Gaussian of deviation 1.5."""
    mean_a, mean_b, squares, product = (_local_mean(x, window) for x in (a, b, a * a + b * b, a * b))
    means_squared, means_product = mean_a * mean_a + mean_b * mean_b, mean_a * mean_b
    similarity = (2 * means_product + C1) * (2 * (product - means_product) + C2)
    return similarity / ((means_squared + C1) * (squares - means_squared + C2))


def photometric_error(target: Tensor, rebuilt: Tensor, ssim_share: float = 0.85, window: int = 3) -> Tensor:
    """ssim_share·(1 − SSIM)/2 + (1 − ssim_share)·L1, averaged over channels."""
    structure = (1 - ssim(target, rebuilt, window)) * (ssim_share / 2)
    return torch.add(structure, (target - rebuilt).abs(), alpha=1 - ssim_share).mean(1, keepdim=True)


def edge_aware_smoothness(disparity: Tensor, image: Tensor) -> Tensor:
    """|∂d|·exp(−|∂I|), summed over both axes; zero past the last row and column."""
    across, down = (
        disparity.diff(dim=axis).abs() * torch.exp(-image.diff(dim=axis).abs().mean(1, keepdim=True)) for axis in (3, 2)
    )
    return F.pad(across, (0, 1)) + F.pad(down, (0, 0, 0, 1))
