"""Sparse hints for training and testing a guided matcher."""

import cv2
import numpy as np
import torch
from torch import Tensor

from stereoforge.sample import Map
from stereoforge.training.augment import chance, uniform


def sample_hints(disparity: Tensor, rate: Tensor | float, generator: torch.Generator | None = None) -> Tensor:
    """Keep each known pixel with probability `rate`."""
    kept = torch.rand(disparity.shape, generator=generator, device=disparity.device) < rate
    return torch.where(kept, disparity, torch.inf)


def interpolate_hints(hints: Map) -> Map:
    """What the hints give without the images: each pixel's nearest one, and then a median against noise."""
    if not (known := np.isfinite(hints)).any():
        return hints
    gaps = (~known).view(np.uint8)
    _, nearest = cv2.distanceTransformWithLabels(gaps, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    return cv2.medianBlur(hints[known][nearest - 1], 5)


def imperfect_hints(truth: Tensor, share: float) -> Tensor:
    """Hints as sensors give them, on `share` of the images: 0.5 to 40% dense, noisy, with gaps and gross errors."""
    noisy = truth + torch.randn_like(truth) * uniform(truth, 0, 0.8) ** 1.5
    wrong = torch.rand_like(truth) < uniform(truth, -0.08, 0.08)
    noisy = torch.where(wrong, truth * 2 * torch.rand_like(truth), noisy).clamp(min=0)
    field = torch.rand(len(truth), 1, 4, 8, device=truth.device)
    gaps = torch.nn.functional.interpolate(field, truth.shape[-2:], mode="bilinear") < uniform(truth, -0.4, 0.5)
    rate = 0.005 * 80 ** uniform(truth, 0, 1).sqrt() * chance(truth, share)
    return sample_hints(noisy, rate * ~gaps)
