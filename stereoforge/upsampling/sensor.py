"""What a low-resolution sensor makes of true depth that spans about 0 to 1, drawn afresh for each image."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from stereoforge.training.augment import chance, uniform
from stereoforge.upsampling.grid import Grid, box, tent
from stereoforge.upsampling.holes import nearest_known


class Measured(NamedTuple):
    depth: Tensor  # with its holes filled
    known: Tensor


def _log_uniform(like: Tensor, low: float, high: float) -> Tensor:
    return low * (high / low) ** uniform(like, 0, 1)


def _shifted(truth: Tensor, by: Tensor) -> Tensor:
    """`by` is B×2×1×1, in pixels across and down."""
    for axis, shift in zip((-1, -2), by.round().long().chunk(2, 1), strict=True):
        places = torch.arange(truth.shape[axis], device=truth.device).view(-1, *[1] * (-1 - axis))
        truth = truth.gather(axis, (places + shift).clamp(0, truth.shape[axis] - 1).expand_as(truth))
    return truth


def _noise(small: Tensor) -> Tensor:
    """Independent or blotchy, and even or growing with distance."""
    noise = torch.randn_like(small)
    noise = torch.where(chance(small, 0.25), 3 * F.avg_pool2d(noise, 3, 1, 1), noise)
    return noise * _log_uniform(small, 0.002, 0.04) * (1 + chance(small, 0.3) * (small.clamp(0, 1) - 0.5))


def _known(small: Tensor) -> Tensor:
    """All but single dropouts, patches, and pixels on depth edges."""
    lost = torch.rand_like(small) < 0.3 * uniform(small, 0, 1) ** 3
    patches = (torch.rand_like(small) < 0.015 * uniform(small, 0, 1)).float()
    jump = F.max_pool2d(small, 3, 1, 1) - small
    lost |= (F.max_pool2d(patches, 3, 1, 1) > 0) | (jump > 0.1) & (torch.rand_like(small) < uniform(small, -1, 0.8))
    return ~lost | lost.all(dim=(2, 3), keepdim=True)


def measure(truth: Tensor, grid: Grid, flawed: Tensor) -> Measured:
    """Where `flawed`, depth may be point-sampled, misaligned and noisy; elsewhere it is only filtered and shrunk."""
    kind, size = uniform(truth, 0, 1), (grid.rows.coarse, grid.columns.coarse)
    pointwise, reach = flawed & (kind < 0.45), min(0.25 * grid.factor + 1, 4)
    shift = uniform(truth, -reach, reach, 2) * (flawed & chance(truth, 0.4))
    seen = _shifted(truth, shift)
    small = torch.where(kind > 0.95, grid.shrink(seen, tent), grid.shrink(seen))
    small = torch.where(kind < torch.where(flawed, 0.7, 0.15), grid.shrink(seen, box), small)
    small = torch.where(pointwise, F.interpolate(seen, size, mode="nearest-exact"), small)

    small = small + _noise(small) * torch.where(flawed, chance(small, 0.6), 0.03 * chance(small, 0.4))
    step = _log_uniform(small, 0.002, 0.015)
    small = torch.where(chance(small, 0.15), (small / step).round() * step, small)
    known = _known(small) | ~chance(small, 0.08) & ~(flawed & chance(small, 0.3))
    filled = np.stack(list(map(nearest_known, small.cpu().numpy(), known.cpu().numpy())))
    return Measured(torch.from_numpy(filled).to(small.device), known)
