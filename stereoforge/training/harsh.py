"""What poor cameras and video codecs do to a pair. Only long runs have the capacity to spare for it."""

import torch
import torch.nn.functional as F
from torch import Tensor

from stereoforge.tensors import full_precision
from stereoforge.training.augment import chance, grey, misalign, uniform
from stereoforge.training.losses import gaussian_blur


def _soften(images: Tensor, amount: Tensor) -> Tensor:
    """Sharp at an `amount` of 0, and blurred by 1.2 px at 1 and by 3 px at 2."""
    mild = torch.lerp(images, gaussian_blur(images, 1.2, 3), amount.clamp(max=1))
    return torch.lerp(mild, gaussian_blur(images, 3.0, 7), (amount - 1).clamp(min=0))


def harsh_optics(left: Tensor, right: Tensor, share: float) -> tuple[Tensor, Tensor]:
    """Hard contrast, dim light, soft focus and worse rectification; and sometimes a right camera far poorer."""

    def level(probability: float, low: float, high: float) -> Tensor:
        return chance(left, share * probability) * uniform(left, low, high)

    gamma, dimming, softness = 1 + level(0.3, 0.2, 1), level(0.1, 0.4, 1.5), level(0.2, 0.3, 1.3)
    exposure = uniform(left, 0.3, 0.55) / (left**gamma).mean((1, 2, 3), keepdim=True).clamp(min=0.1)
    gain = exposure * (-dimming).exp()
    right = torch.where(chance(left, share * 0.4), misalign(right, uniform(left, 0.7, 1.3)), right)
    left, right = (
        _soften(view**gamma * gain, amount.clamp(max=2))
        for view, amount in ((left, softness), (right, softness + level(0.12, 0.5, 2)))
    )
    right = right + torch.randn_like(right) * level(0.12, 0.02, 0.15) * (-dimming).exp()
    return left, torch.where(chance(left, share * 0.06), grey(right), right).clamp(min=0)


def compress(images: Tensor, step: Tensor) -> Tensor:
    """Quantise the brightness of 8×8 blocks by frequency and smear the colour, as JPEG and video do. Step 0 is off."""
    index = torch.arange(8.0, device=images.device)
    basis = F.normalize(torch.cos((index + 0.5) * index[:, None] * torch.pi / 8), dim=1)
    steps = step.clamp(min=1e-6) * (1 + (index + index[:, None]) / 3).view(1, 64, 1, 1)
    brightness, cosines = grey(images), torch.kron(basis, basis).view(64, 1, 8, 8)
    with full_precision(images):
        spectrum = F.conv2d(brightness, cosines, stride=8)
        decoded = F.conv_transpose2d((spectrum / steps).round() * steps, cosines, stride=8)
    return torch.where(step > 0, (decoded + gaussian_blur(images - brightness, 1.0, 2)).clamp(0, 1), images)
