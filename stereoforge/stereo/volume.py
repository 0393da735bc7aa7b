"""Cost volumes: building them, guiding them with hints and reading disparities from them.

A volume is B×D×H×W, or B×C×D×H×W, with one cell per pixel of its own grid in all three directions.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from stereoforge.tensors import full_precision

BLOCK = 16  # left pixels per matrix product


def correlate(left: Tensor, right: Tensor, cells: int, groups: int = 1) -> Tensor:
    """B×groups×cells×H×W cosines between left pixel x and right pixel x − d; zero where that is out of frame."""
    width, span = left.shape[-1], BLOCK + cells - 1
    blocks = (width + BLOCK - 1) // BLOCK

    def rows(features: Tensor, before: int) -> Tensor:
        grouped = F.normalize(features.permute(0, 2, 3, 1).unflatten(3, (groups, -1)).float(), dim=-1)
        return F.pad(grouped.transpose(2, 3), (0, 0, before, blocks * BLOCK - width))

    # Matrix products are far quicker than a pass per disparity. Each block of left pixels meets the right pixels that
    # it can reach, and reading the result with one more column per row shears the wanted band into a rectangle.
    reached = rows(right, cells - 1).unfold(3, span, BLOCK).transpose(-1, -2).contiguous()
    with full_precision(left):
        pairs = rows(left, 0).unflatten(3, (blocks, BLOCK)) @ reached.transpose(-1, -2)
    band = pairs.flatten(-2).unfold(-1, cells, span + 1).flip(-1).flatten(3, 4)
    return band.narrow(3, 0, width).permute(0, 2, 4, 1, 3)


def modulate(volume: Tensor, hints: Tensor, gain: float = 10.0, spread: float = 1.0) -> Tensor:
    """Guided stereo (Poggi et al., 2019): multiply hinted pixels' scores by a Gaussian peak at the hint.

    `volume` is B×D×H×W and not negative; `hints` is B×1×H×W in cells, inf where there is none.
    """
    cells = torch.arange(volume.shape[1], device=volume.device).view(1, -1, 1, 1)
    peak = gain * torch.exp(-((cells - hints) ** 2) / (2 * spread**2))
    return volume * torch.where(hints.isfinite(), peak, 1.0)


def read_around(volume: Tensor, centre: Tensor, radius: int) -> Tensor:
    """The 2·radius + 1 values one cell apart around a fractional cell (B×1×H×W), zero beyond the volume."""
    below = centre.floor()
    cells = below.long() + torch.arange(-radius, radius + 2, device=volume.device).view(1, -1, 1, 1)
    inside = cells.clamp(0, volume.shape[1] - 1)
    values = volume.gather(1, inside) * (cells == inside)
    return torch.lerp(values[:, :-1], values[:, 1:], centre - below)


def expectation(probability: Tensor) -> Tensor:
    cells = torch.arange(probability.shape[1], device=probability.device).view(1, -1, 1, 1)
    return (probability * cells).sum(1, keepdim=True)


def peak(probability: Tensor, radius: int = 1) -> Tensor:
    """The expectation near the likeliest cell. Unlike the whole row's, it never lands between two surfaces."""
    best = probability.max(1, keepdim=True).indices.float()
    near = read_around(probability, best, radius)
    return best - radius + expectation(near / near.sum(1, keepdim=True))


def fold(volume: Tensor) -> Tensor:
    """B×D×H×W to B×8×D/2×H/2×W/2, losing nothing."""
    batch, cells, height, width = volume.shape
    blocks = volume.reshape(batch, cells // 2, 2, height // 2, 2, width // 2, 2).permute(0, 1, 3, 5, 2, 4, 6)
    return blocks.flatten(4).permute(0, 4, 1, 2, 3)


def unfold(volume: Tensor) -> Tensor:
    """Each voxel's 8·C channels become a 2×2×2 block of C channels; with C = 1 this undoes `fold`."""
    batch, _, cells, height, width = volume.shape
    blocks = volume.permute(0, 2, 3, 4, 1).unflatten(4, (2, 2, 2, -1)).permute(0, 1, 4, 2, 5, 3, 6, 7)
    return blocks.reshape(batch, 2 * cells, 2 * height, 2 * width, -1).permute(0, 4, 1, 2, 3)
