"""A label-free loss for the matcher's belief. It is our addition, and every compared variant gets it.

The photometric error of the final disparity only says how to move within a pixel or so. The papers' networks average
over all disparities, so it reaches each of them; ours commits to the likeliest, so the others need a loss of their own.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from stereoforge.stereo.matcher import Match
from stereoforge.stereo.refinement import STRIDE
from stereoforge.training.multiview import least, source_errors


@torch.no_grad()
def candidate_errors(views: dict[str, Tensor], cells: int) -> Tensor:
    """B×cells×H/4×W/4: the photometric error that each of the belief's disparities would leave, over 3×3 cells."""
    small = {name: F.avg_pool2d(view, STRIDE).repeat_interleave(cells, 0) for name, view in views.items()}
    like = small["left"][:, :1]
    disparities = (torch.arange(len(like), device=like.device) % cells).view(-1, 1, 1, 1).expand_as(like)
    errors = source_errors(small, disparities)
    # Among many candidates, some wrong one always fits one of four views by chance. The real view keeps half the say.
    blended = (errors["right"] + least(errors)) / 2
    return F.avg_pool2d(blended.view(-1, cells, *like.shape[-2:]), 3, 1, 1, count_include_pad=False)


def expected_error(match: Match, views: dict[str, Tensor]) -> Tensor:
    """The mean of `candidate_errors` under the belief. The views' sides must need no padding."""
    probability = match.log_probability.exp()
    return (probability * candidate_errors(views, probability.shape[1])).sum(1).mean()
