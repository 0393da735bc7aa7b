"""Which pixels another camera cannot see. Shapes and `offset` are those of `warp`."""

import torch
from torch import Tensor

from stereoforge.geometry.warp import backward_warp, forward_warp, landing_columns


def out_of_frame(disparity: Tensor, offset: float = 1.0) -> Tensor:
    """True where a pixel of known disparity lands outside the other frame."""
    columns = landing_columns(disparity, offset)
    return disparity.isfinite() & ((columns < 0) | (columns > disparity.shape[-1] - 1))


def occluded(disparity: Tensor, offset: float = 1.0, tolerance: float = 1.0) -> Tensor:
    """True where a pixel lands in frame, but behind a surface that is over `tolerance` pixels nearer."""
    front, _ = forward_warp(disparity, disparity, offset)
    column = (landing_columns(disparity, offset) + 0.5).nan_to_num(0.0).clamp(0, disparity.shape[-1] - 1).long()
    return (front.gather(-1, column) > disparity + tolerance) & ~out_of_frame(disparity, offset)


def visible(disparity: Tensor, offset: float = 1.0) -> Tensor:
    """True where the disparity is known and the other camera sees the pixel."""
    return disparity.isfinite() & ~occluded(disparity, offset) & ~out_of_frame(disparity, offset)


def consistent(left: Tensor, right: Tensor, tolerance: float = 1.0) -> Tensor:
    """The left-right check: True where the right view's disparity confirms the left view's."""
    seen_from_right = backward_warp(torch.where(right.isfinite(), right, -1e4), left)
    return ((left - seen_from_right).abs() <= tolerance) & ~out_of_frame(left)
