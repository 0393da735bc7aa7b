"""Training the matcher against known disparities."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.backbones.backbone import Backbone
from stereoforge.backbones.common import Outputs
from stereoforge.stereo.hints import imperfect_hints
from stereoforge.stereo.matcher import Match, Matcher, rounded_range
from stereoforge.stereo.refinement import STRIDE
from stereoforge.tensors import Batch
from stereoforge.training.augment import camera_effects, chance, erase_patch, uniform
from stereoforge.training.harsh import compress, harsh_optics
from stereoforge.training.losses import masked_mean


def robust_error(estimate: Tensor, truth: Tensor) -> Tensor:
    """Like L1 up to a few pixels and logarithmic beyond, so that hopeless pixels do not drown the rest."""
    return 2 * torch.log1p((estimate - truth).abs() / 2)


def supervised_terms(match: Match, truth: Tensor) -> dict[str, Tensor]:
    """Pixels whose truth is unknown count for nothing, and those beyond the search range only for the confidence."""
    right, labelled = ((match.disparity - truth).abs() <= 1).float(), truth.isfinite()
    misjudged = F.binary_cross_entropy_with_logits(match.odds, right, reduction="none")
    known = truth <= STRIDE * (match.log_probability.shape[1] - 1)
    truth = torch.where(known, truth, 0.0)

    # The belief is scored against all 16 pixels of its cell, so at a depth edge it learns both surfaces.
    cell_known, cells = F.pixel_unshuffle(known, STRIDE), F.pixel_unshuffle(truth, STRIDE).clamp(min=0) / STRIDE
    below, above = (match.log_probability.gather(1, index.long()) for index in (cells.floor(), cells.ceil()))
    # A draft should sit on one surface: the mean of those pixels that lie near the cell's middle one.
    alike = cell_known & ((cells - cells[:, 5:6]).abs() < 0.5)
    surface = STRIDE * (cells * alike).sum(1, keepdim=True) / alike.sum(1, keepdim=True).clamp(min=1)
    drafts = [masked_mean(robust_error(draft, surface), cell_known[:, 5:6]) for draft in match.drafts]
    return {
        "disparity": masked_mean(robust_error(match.disparity, truth), known),
        "drafts": 0.5 * torch.stack(drafts).mean(),
        "belief": 0.5 * masked_mean(-torch.lerp(below, above, cells.frac()), cell_known),
        "confidence": 0.2 * masked_mean(misjudged, labelled),
    }


def labelled_terms(answer: Match | Outputs, truth: Tensor, max_disparity: int) -> dict[str, Tensor]:
    """The compact matcher's own terms or, for a backbone, the papers' smooth L1 on each of its outputs."""
    if isinstance(answer, Match):
        return supervised_terms(answer, truth)
    known = truth < rounded_range(max_disparity)
    truth = torch.where(known, truth, 0.0)
    errors = [share * F.smooth_l1_loss(each, truth, reduction="none") for share, each in answer.shares()]
    return {"disparity": masked_mean(torch.stack(errors).sum(0), known)} | answer.terms


class Supervised(nn.Module):
    """Labelled pairs under camera effects, with imperfect hints on `hinted_share` of them.

    `harsh` scales how often they also suffer from poor optics and compression.
    """

    def __init__(
        self, matcher: Matcher | Backbone, max_disparity: int, hinted_share: float = 0.0, harsh: float = 0.0
    ) -> None:
        super().__init__()
        self.matcher, self.max_disparity, self.hinted_share, self.harsh = matcher, max_disparity, hinted_share, harsh

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        left, right = batch["left"], batch["right"]
        if self.harsh:
            step = chance(left, 0.25 * self.harsh) * uniform(left, 0.005, 0.05)
            left, right = (compress(view, step) for view in camera_effects(*harsh_optics(left, right, self.harsh)))
        else:
            left, right = camera_effects(left, right)
        hints = imperfect_hints(batch["disparity"], self.hinted_share) if self.hinted_share else None
        answer = self.matcher(left, erase_patch(right), self.max_disparity, hints)
        return labelled_terms(answer, batch["disparity"], self.max_disparity)
