"""New views without a network: the baselines that a generator must beat, and its starting point."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from stereoforge.geometry.warp import (
    background_columns,
    backward_warp,
    densify,
    fill_from_background,
    project_disparity,
)
from stereoforge.tensors import pad_to_multiple


@dataclass(frozen=True)
class WarpedView:
    """A source moved to another camera position, with sub-pixel accuracy."""

    source: Tensor
    offset: float
    filled: Tensor  # holes repeat the farther of their two edges
    known: Tensor  # True where the source shows the pixel
    disparity: Tensor  # the new view's own, filled like the image

    @classmethod
    def of(cls, source: Tensor, offset: float, image: Tensor, moved: Tensor) -> "WarpedView":
        """`moved` is the new view's disparity, and inf where `image` is to be filled."""
        columns = background_columns(moved)
        disparity = moved.gather(-1, columns).nan_to_num(posinf=0.0)
        return cls(source, offset, image.gather(-1, columns.expand_as(image)), moved.isfinite(), disparity)

    @property
    def blank(self) -> Tensor:
        return self.filled * self.known

    @property
    def moved(self) -> Tensor:
        return torch.where(self.known, self.disparity, torch.inf)

    @property
    def rimmed_holes(self) -> Tensor:
        """True in holes and on the pixels next to them, which may still carry the foreground's colour."""
        return grow((~self.known).float()) > 0

    def mirrored(self) -> "WarpedView":
        return replace(self._each(lambda part: part.flip(-1)), offset=-self.offset)

    def padded(self, multiple: int) -> "WarpedView":
        return self._each(lambda part: pad_to_multiple(part.float(), multiple).to(part.dtype))

    def to(self, device: torch.device) -> "WarpedView":
        return self._each(lambda part: part.to(device))

    def resized(self, height: int, width: int) -> "WarpedView":
        source, image = (F.interpolate(part, (height, width), mode="area") for part in (self.source, self.filled))
        moved = F.interpolate(self.moved, (height, width), mode="nearest-exact") * (width / self.known.shape[-1])
        return WarpedView.of(source, self.offset, image, moved)

    def _each(self, change: Callable[[Tensor], Tensor]) -> "WarpedView":
        return WarpedView(change(self.source), self.offset, *map(change, (self.filled, self.known, self.disparity)))


def grow(values: Tensor) -> Tensor:
    """The maximum over 3×3 pixels. On one channel this is several times quicker than `max_pool2d`."""
    padded = F.pad(values, (1, 1, 1, 1), value=-torch.inf)
    across = padded[..., :-2].maximum(padded[..., 1:-1]).maximum(padded[..., 2:])
    return across[..., :-2, :].maximum(across[..., 1:-1, :]).maximum(across[..., 2:, :])


def warp_view(source: Tensor, disparity: Tensor, offset: float = 1.0) -> WarpedView:
    """`source` as seen from `offset` baselines to its right. Pixels of unknown disparity are not moved but dropped."""
    moved = project_disparity(disparity, offset)
    return WarpedView.of(source, offset, backward_warp(source, moved.nan_to_num(posinf=0.0), -offset), moved)


def drop_pixels(view: WarpedView, keep: Tensor) -> WarpedView:
    """The view that a sparser disparity would have given: only where `keep` is True did anything land."""
    return WarpedView.of(view.source, view.offset, view.filled, torch.where(keep, view.moved, torch.inf))


def merge_views(first: WarpedView, second: WarpedView) -> WarpedView:
    """One view from two sources' warps. The second supplies only what the first does not show."""
    image = torch.where(first.known, first.filled, second.filled)
    return WarpedView.of(first.source, first.offset, image, torch.where(first.known, first.disparity, second.moved))


def complete(disparity: Tensor) -> Tensor:
    """Give unknown pixels their background neighbour's disparity, from the row or, if that is empty, the column."""
    across = fill_from_background(disparity)
    if across[..., 0].isfinite().all():
        return across
    return densify(across.mT).mT
