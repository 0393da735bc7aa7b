"""New views without a network: the baselines that a generator must beat, and its starting point."""

from dataclasses import dataclass

import torch
from torch import Tensor

from stereoforge.geometry.warp import background_columns, backward_warp, project_disparity


@dataclass(frozen=True)
class WarpedView:
    """A source moved to another camera position, with sub-pixel accuracy."""

    filled: Tensor  # holes repeat the farther of their two edges
    known: Tensor  # True where the source shows the pixel
    disparity: Tensor  # the new view's own, filled like the image
    offset: float

    @property
    def blank(self) -> Tensor:
        return self.filled * self.known


def warp_view(source: Tensor, disparity: Tensor, offset: float = 1.0) -> WarpedView:
    """`source` as seen from `offset` baselines to its right. Pixels of unknown disparity are not moved but dropped."""
    moved = project_disparity(disparity, offset)
    known, columns = moved.isfinite(), background_columns(moved)
    moved = moved.gather(-1, columns).nan_to_num(posinf=0.0)
    filled = backward_warp(source, moved, -offset).gather(-1, columns.expand_as(source))
    return WarpedView(filled, known, moved, offset)


def drop_pixels(view: WarpedView, keep: Tensor) -> WarpedView:
    """The view that a sparser disparity would have given: only where `keep` is True did anything land."""
    known = view.known & keep
    columns = background_columns(torch.where(known, view.disparity, torch.inf))
    filled = view.filled.gather(-1, columns.expand_as(view.filled))
    return WarpedView(filled, known, view.disparity.gather(-1, columns), view.offset)
