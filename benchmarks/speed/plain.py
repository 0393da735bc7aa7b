"""The baselines that have no counterpart in OpenCV: our computations as PyTorch code usually writes them."""

from unittest.mock import patch

import torch
import torch.nn.functional as F
from torch import Tensor

from stereoforge.backbones.raft import RADIUS
from stereoforge.training.losses import C1, C2
from stereoforge.unequal.gaps import sampled_distances


def backward_warp(source: Tensor, disparity: Tensor, offset: float = 1.0) -> Tensor:
    rows, columns = (torch.linspace(-1, 1, extent, device=source.device) for extent in source.shape[-2:])
    columns = columns - 2 * offset * disparity[:, 0] / (source.shape[-1] - 1)
    grid = torch.stack([columns, rows[:, None].expand_as(columns)], -1)
    return F.grid_sample(source, grid, padding_mode="border", align_corners=True)


def photometric_error(target: Tensor, rebuilt: Tensor, ssim_share: float = 0.85, window: int = 3) -> Tensor:
    a, b = (F.pad(each, (window // 2,) * 4, "reflect") for each in (target, rebuilt))
    mean_a, mean_b, aa, bb, ab = (F.avg_pool2d(each, window, 1) for each in (a, b, a * a, b * b, a * b))
    similarity = (2 * mean_a * mean_b + C1) * (2 * (ab - mean_a * mean_b) + C2)
    similarity = similarity / ((mean_a**2 + mean_b**2 + C1) * (aa - mean_a**2 + bb - mean_b**2 + C2))
    return (ssim_share * (1 - similarity) / 2 + (1 - ssim_share) * (target - rebuilt).abs()).mean(1, keepdim=True)


def concatenation_volume(features: Tensor, cells: int) -> Tensor:
    own, other = features.chunk(2)
    batch, channels, height, width = own.shape
    volume = own.new_zeros(batch, 2 * channels, cells, height, width)
    for cell in range(min(cells, width)):
        volume[:, :channels, cell, :, cell:] = own[..., cell:]
        volume[:, channels:, cell, :, cell:] = other[..., : width - cell]
    return volume


def regress(cost: Tensor) -> Tensor:
    probability = F.interpolate(cost, scale_factor=4, mode="trilinear", align_corners=False)[:, 0].softmax(1)
    return (probability * torch.arange(probability.shape[1], device=cost.device).view(-1, 1, 1)).sum(1, keepdim=True)


def look_up(pyramid: list[Tensor], disparity: Tensor) -> Tensor:
    batch, _, height, width = disparity.shape
    match = (torch.arange(width, device=disparity.device) - disparity).reshape(-1, 1, 1)
    around, reads = torch.arange(-RADIUS, RADIUS + 1, device=disparity.device), []
    for level, pairs in enumerate(pyramid):
        columns = 2 * ((match + 0.5) / 2**level + 1 + around) / pairs.shape[-1] - 1
        grid = torch.stack([columns, torch.zeros_like(columns)], -1)
        reads.append(F.grid_sample(pairs.reshape(-1, 1, 1, pairs.shape[-1]), grid, align_corners=False))
    return torch.cat(reads, -1).view(batch, height, width, -1).permute(0, 3, 1, 2).contiguous()


USUAL = {
    "backbones.psmnet.concatenation_volume": concatenation_volume,
    "backbones.psmnet.regress": regress,
    "backbones.raft.look_up": look_up,
    "layers.Conv3d.forward": torch.nn.Conv3d.forward,
    "training.multiview.backward_warp": backward_warp,
    "training.multiview.photometric_error": photometric_error,
    "unequal.descriptor.pair_distances": sampled_distances,
    "unequal.objectives.backward_warp": backward_warp,
    "unequal.objectives.photometric_error": photometric_error,
}


def use_the_usual_way() -> None:
    """From now on, this process's networks and losses use the functions above."""
    for name, usual in USUAL.items():
        patch(f"stereoforge.{name}", usual).start()
