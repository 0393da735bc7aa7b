"""The DMS loss: each pixel is judged by whichever source view rebuilds it best."""

from itertools import product

import torch
import torch.nn.functional as F
from torch import Tensor

from stereoforge.geometry.warp import backward_warp
from stereoforge.sample import POSITIONS
from stereoforge.training.losses import photometric_error

FARTHEST = 22  # pixels to a neighbour whose disparity is tried
CLEARLY, NOISE = 0.7, 0.001  # it must leave less than this share of the error, by this much


def _rebuilt(views: dict[str, Tensor], disparity: Tensor, target: str) -> dict[str, Tensor]:
    offsets = {name: POSITIONS[name] - POSITIONS[target] for name in views if name != target}
    return {name: backward_warp(views[name], disparity, offset) for name, offset in offsets.items()}


def least_error(
    views: dict[str, Tensor], disparity: Tensor, target: str = "left", ssim_share: float = 0.85, window: int = 3
) -> Tensor:
    """The photometric error of rebuilding `target`, whose disparity is given, from the best of the other views."""
    views = {name: view.contiguous() for name, view in views.items()}
    rebuilt = _rebuilt(views, disparity, target).values()
    return torch.stack([photometric_error(views[target], view, ssim_share, window) for view in rebuilt]).amin(0)


@torch.no_grad()
def better_neighbours(views: dict[str, Tensor], disparity: Tensor, target: str = "left") -> Tensor:
    """`disparity`, but with that of a pixel some way off wherever it rebuilds the target clearly better.

    The photometric gradient cannot lead across a depth edge, so alone it leaves foregrounds too fat. As in PatchMatch,
    trying a neighbour's answer can.
    """
    views = {name: view.contiguous() for name, view in views.items()}

    def error(candidate: Tensor) -> Tensor:
        differences = [(view - views[target]).abs_().sum(1) for view in _rebuilt(views, candidate, target).values()]
        return F.avg_pool2d(torch.stack(differences, -1).movedim(-1, 1), 3, 1, 1).amin(1, keepdim=True) / 3

    best, to_beat = disparity, CLEARLY * error(disparity) - NOISE
    for (axis, way), reach in zip(product((2, 3), (-1, 1)), 2 * (FARTHEST / 2) ** torch.rand(4), strict=True):
        errors = error(candidate := disparity.roll(way * int(reach), axis))
        best, to_beat = torch.where(errors < to_beat, candidate, best), errors.minimum(to_beat)
    return best
