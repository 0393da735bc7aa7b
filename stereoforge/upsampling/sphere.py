"""SSDNet's distance between features, measured on the unit sphere."""

import torch
from torch import Tensor


def exp_map(features: Tensor) -> Tensor:
    """Wrap each pixel's C-vector from the tangent plane at the pole onto the sphere in C + 1 dimensions."""
    features = features.float()
    angle = (features.square().sum(1, keepdim=True) + 1e-12).sqrt()
    return torch.cat([features * (angle.sin() / angle), angle.cos()], 1)


def spherical_distance(a: Tensor, b: Tensor) -> Tensor:
    """1 − cos of the angle between the mapped vectors, in [0, 2], averaged over pixels: one value per image."""
    return 1 - (exp_map(a) * exp_map(b)).sum(1).mean((1, 2))


def decomposition_loss(depth_stages: list[Tensor], rgb_stages: list[Tensor]) -> Tensor:
    """After every encoder block, pull the shared halves together and hold the private halves at right angles."""
    terms = []
    for depth, rgb in zip(depth_stages, rgb_stages, strict=True):
        shared, private = (spherical_distance(a, b) for a, b in zip(depth.chunk(2, 1), rgb.chunk(2, 1), strict=True))
        terms.append(shared + (1 - private).square())
    return torch.stack(terms).mean()


def wrapped_share(stages: list[Tensor]) -> float:
    """Of the half-vectors that are longer than π, and so pass the far pole, beyond which distances repeat."""
    lengths = torch.stack([half.float().norm(dim=1) for features in stages for half in features.chunk(2, 1)])
    return (lengths > torch.pi).float().mean().item()
