"""The DMS loss: each pixel is judged by whichever source view rebuilds it best."""

import torch
from torch import Tensor

from stereoforge.geometry.warp import backward_warp
from stereoforge.sample import POSITIONS
from stereoforge.training.losses import photometric_error


def source_errors(
    views: dict[str, Tensor], disparity: Tensor, target: str = "left", window: int = 3
) -> dict[str, Tensor]:
    """The photometric error of rebuilding `target`, whose disparity is given, from each of the other views."""
    offsets = {name: POSITIONS[name] - POSITIONS[target] for name in views if name != target}
    rebuilt = {name: backward_warp(views[name], disparity, offset) for name, offset in offsets.items()}
    return {name: photometric_error(views[target], view, window=window) for name, view in rebuilt.items()}


def least(errors: dict[str, Tensor]) -> Tensor:
    return torch.stack(list(errors.values())).amin(0)


def least_error(views: dict[str, Tensor], disparity: Tensor, target: str = "left", window: int = 3) -> Tensor:
    return least(source_errors(views, disparity, target, window))
