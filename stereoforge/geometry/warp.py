"""The backward and the forward warp, along image rows.

Tensors are B×C×H×W. `disparity` is B×1×H×W in pixels per baseline, inf where unknown. `offset` is the other
camera's position minus that of the camera which the disparity belongs to, in baselines: 1 from left to right.
"""

import torch
from torch import Tensor


def landing_columns(disparity: Tensor, offset: float = 1.0) -> Tensor:
    """The column at which the other camera sees each pixel. Coordinates stay float32 under autocast."""
    columns = torch.arange(disparity.shape[-1], device=disparity.device, dtype=torch.float32)
    return columns - offset * disparity.float()


def sample_rows(values: Tensor, columns: Tensor) -> Tensor:
    """Read the last axis at fractional `columns`, linearly, repeating the border."""
    last = values.shape[-1] - 1
    columns = columns.nan_to_num(0.0).clamp(0, last)
    below = columns.detach().floor()
    index = below.long()
    shape = (*values.shape[:-1], columns.shape[-1])
    lower, upper = (values.gather(-1, at.expand(shape)).float() for at in (index, (index + 1).clamp(max=last)))
    return torch.addcmul(lower, upper - lower, columns - below)


def backward_warp(source: Tensor, disparity: Tensor, offset: float = 1.0) -> Tensor:
    """Rebuild the disparity's own view from `source`, the other camera's view. Differentiable in both."""
    return sample_rows(source, landing_columns(disparity, offset))


def forward_warp(values: Tensor, disparity: Tensor, offset: float = 1.0) -> tuple[Tensor, Tensor]:
    """Move each pixel to its nearest column in the other view; on a collision the nearest surface wins.

    Returns the moved values, zero in holes, and a mask that is True where a pixel landed.
    """
    width = disparity.shape[-1]
    target = (landing_columns(disparity, offset) + 0.5).floor()
    target = torch.where((target >= 0) & (target < width), target, width).long()  # a spare column takes the strays
    # Of the pixels that land together, the nearest has come furthest: ranking by column is an exact z-buffer.
    columns = torch.arange(width, device=disparity.device)
    rank = columns if offset >= 0 else width - 1 - columns
    winner = target.new_full((*target.shape[:-1], width + 1), -1)
    winner = winner.scatter_reduce(-1, target, rank.expand_as(target), "amax")[..., :width]
    landed = winner >= 0
    source = rank[winner.clamp(min=0)]
    return torch.where(landed, values.gather(-1, source.expand_as(values)), 0), landed


def project_disparity(disparity: Tensor, offset: float = 1.0) -> Tensor:
    """The same surfaces' disparity as the other camera sees it; inf where only that camera sees something."""
    moved, landed = forward_warp(disparity, disparity, offset)
    moved = torch.where(landed, moved, torch.inf)
    padded = torch.nn.functional.pad(moved, (1, 1), value=torch.inf)
    before, after = padded[..., :-2], padded[..., 2:]
    # Rounding opens one-pixel cracks in stretched surfaces, through which a farther surface or nothing shows.
    same_surface = (before - after).abs() * abs(offset) <= 1
    between = (before + after) / 2
    cracked = same_surface & (~landed | ((between - moved) * abs(offset) > 1))
    return torch.where(cracked, between, moved)


def fill_from_background(disparity: Tensor) -> Tensor:
    """Give each hole the smaller of its nearest known neighbours on the row; a row with none stays unknown."""
    return disparity.gather(-1, background_columns(disparity))


def densify(disparity: Tensor) -> Tensor:
    """`fill_from_background`, with zero in the rows that it leaves unknown."""
    return fill_from_background(disparity).nan_to_num(posinf=0.0)


def background_columns(disparity: Tensor) -> Tensor:
    """Each pixel's own column where its disparity is known, else that of its farther known neighbour."""
    width = disparity.shape[-1]
    known = disparity.isfinite()
    columns = torch.arange(width, device=disparity.device)
    before = torch.where(known, columns, 0).cummax(-1).values
    after = torch.where(known, columns, width - 1).flip(-1).cummin(-1).values.flip(-1)
    values = torch.where(known, disparity, torch.inf)
    return torch.where(values.gather(-1, before) <= values.gather(-1, after), before, after)
