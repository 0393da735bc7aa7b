"""A speckle projector beside the right camera, which sees in infrared."""

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from stereoforge.geometry import masks
from stereoforge.geometry.warp import backward_warp, densify, project_disparity
from stereoforge.sample import POSITIONS, Image, Map, Sample
from stereoforge.settings.structured_light import Augmentation, Projector
from stereoforge.tensors import as_image, as_tensor
from stereoforge.training.augment import grey, uniform
from stereoforge.training.losses import gaussian_blur


def projector_offset(projector: Projector) -> float:
    """From the infrared camera to the projector, in baselines. It is negative: the projector is on its left."""
    return projector.position - POSITIONS["right"]


def dot_pattern(height: int, width: int, density: float, rng: Generator) -> Map:
    """Soft dots of peak about 1. This is also the reference image: the pattern on a wall at infinity."""
    dots = (rng.random((height, width)) < density).astype(np.float32)
    return np.minimum(cv2.GaussianBlur(dots, (0, 0), 0.7) * 3, 1)


def capture(sample: Sample, pattern: Map, projector: Projector, rng: Generator) -> Image:
    """The right view with the projector on. `pattern` must be wider than the view by the largest shift."""
    scene = grey(as_tensor(sample.right))
    disparity = densify(project_disparity(as_tensor(sample.truth)))
    offset, (height, width) = projector_offset(projector), scene.shape[-2:]
    # The projector's field is wider than the camera's, so shadows are found on a frame as wide as the pattern.
    wide = torch.nn.functional.pad(disparity, (0, pattern.shape[1] - width), value=torch.inf)
    dots = (backward_warp(as_tensor(pattern), wide, offset) * masks.visible(wide, offset))[..., :width]
    falloff = (disparity / disparity.median().clamp(min=1e-3)).square().clamp(max=2)  # 1 / Z²
    albedo = 0.3 + 0.7 * scene  # most dyes are paler in infrared
    noise = torch.from_numpy(rng.normal(0, projector.noise, (height, width)))
    light = projector.ambient * scene * (1 + projector.sunlight) + projector.power * albedo * falloff * dots
    # The camera shortens its exposure to suit the sun, which leaves the dots fainter than its noise.
    return as_image((light / (1 + projector.sunlight) + noise).expand(1, 3, -1, -1))


def imitate_infrared(images: Tensor, settings: Augmentation) -> Tensor:
    """The paper's training stand-in: grey, dimmed, and strewn with dots that the other view does not have."""
    scene = grey(images)
    dots = (torch.rand_like(scene) < uniform(scene, *settings.dot_density)).float()
    small, large = (2 * torch.pi * size**2 * gaussian_blur(dots, size, 3) for size in settings.dot_size)  # of peak 1
    dots = torch.lerp(small, large, uniform(scene, 0, 1) ** 2)
    dots = dots.clamp(max=1) * uniform(scene, 0.1, 1.0) * (0.3 + 0.7 * scene)
    return (scene * uniform(scene, 0.4, 1.0) + dots).clamp(0, 1).expand_as(images)
