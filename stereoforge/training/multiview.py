"""The DMS loss: each pixel is judged by whichever source view rebuilds it best."""

import torch
from torch import Tensor

from stereoforge.geometry.warp import backward_warp
from stereoforge.sample import POSITIONS
from stereoforge.training.losses import photometric_error


def least_error(views: dict[str, Tensor], disparity: Tensor, target: str = "left", window: int = 3) -> Tensor:
    """The per-pixel minimum of the photometric error over every view but `target`, whose disparity is given."""
    errors = [
        photometric_error(
            views[target], backward_warp(view, disparity, POSITIONS[name] - POSITIONS[target]), window=window
        )
        for name, view in views.items()
        if name != target
    ]
    return torch.stack(errors).amin(0)
