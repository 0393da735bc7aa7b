"""What a poorer second camera would have recorded (the four degradations of the SASS paper)."""

import math
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from stereoforge.sample import Sample
from stereoforge.seeding import generator_for
from stereoforge.settings.sass import Degradation
from stereoforge.tensors import as_image, as_tensor
from stereoforge.training.losses import gaussian_blur


def degrade(images: Tensor, degradation: Degradation, generator: torch.Generator | None = None) -> Tensor:
    """Images in [0, 1], at their own size."""
    level, size = degradation.level, images.shape[-2:]
    match degradation.kind:
        case "resolution":
            small = [max(round(extent / level), 1) for extent in size]
            shrunk = F.interpolate(images, small, mode="bilinear", align_corners=False, antialias=True)
            return F.interpolate(shrunk, size, mode="bilinear", align_corners=False)
        case "blur":
            return gaussian_blur(images, level, math.ceil(3 * level))
        case "noise":
            return (images + level * torch.randn(images.shape, generator=generator, device=images.device)).clamp(0, 1)
        case "poisson":
            return (level * torch.poisson(images / level, generator)).clamp(0, 1)


def with_degraded_right(sample: Sample, degradation: Degradation, seed: int) -> Sample:
    right = as_image(degrade(as_tensor(sample.right), degradation, generator_for(seed, sample.name)))
    return replace(sample, views={"left": sample.left, "right": right})
