"""A label-free loss for a matcher's belief. It is our addition, and every compared variant gets it.

The photometric error of the final disparity only says how to move within a pixel or so. The papers' networks average
over all disparities, so it reaches each of them; ours commits to the likeliest, so the others need a loss of their own.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from stereoforge.geometry.warp import sample_rows
from stereoforge.sample import POSITIONS

WORST, UNSEEN = 0.15, 0.08  # the most that one pixel's error counts, and the error of a pixel out of frame
NOISE = 0.003  # errors this small are all alike
STEEPNESS = 3  # a candidate's likelihood falls with this power of its error, whatever the texture's contrast
DOUBT = 1e-3  # the least likelihood, beside the best candidate's


def _sweep(left: Tensor, other: Tensor, position: float, disparities: Tensor) -> Tensor:
    """B×D×W×H: the error of rebuilding `left` from `other` at D disparities. Transposed, columns are quick to copy."""
    width = left.shape[-1]
    columns = torch.arange(width, device=left.device) - position * disparities[:, None]
    halves = sample_rows(other, torch.arange(2 * width, device=left.device) / 2)  # the centre view moves by halves
    rebuilt = halves.mT.contiguous().index_select(2, (2 * columns).long().clamp(0, 2 * width - 1).flatten())
    error = rebuilt.unflatten(2, columns.shape).sub_(left.mT.contiguous()[:, :, None]).abs_().mean(1).clamp_(max=WORST)
    return error.masked_fill_(((columns < 0) | (columns > width - 1))[..., None], UNSEEN)


@torch.no_grad()
def candidate_errors(views: dict[str, Tensor], cells: int) -> Tensor:
    """B×cells×H/4×W/4: each candidate's least error over the views and the 2 px around it, in 8×8 pixels."""
    small = {name: F.avg_pool2d(view, 2).contiguous() for name, view in views.items()}
    left = small.pop("left")
    disparities = torch.arange(-1, 2 * cells, device=left.device)
    sweeps = (_sweep(left, view, POSITIONS[name], disparities) for name, view in small.items())
    errors = torch.stack([F.avg_pool2d(each, 4, 2, 1, count_include_pad=False) for each in sweeps]).amin(0)
    return errors[:, :-1:2].minimum(errors[:, 1::2]).minimum(errors[:, 2::2]).mT


def surprise(log_probability: Tensor, views: dict[str, Tensor]) -> Tensor:
    """How unlikely the views are under the belief. Where all candidates fit alike, it asks nothing.

    The views' sides must need no padding.
    """
    errors = candidate_errors(views, log_probability.shape[1]) + NOISE
    likelihood = (errors.amin(1, keepdim=True) / errors) ** STEEPNESS + DOUBT
    return -(log_probability + likelihood.log()).logsumexp(1).mean()
