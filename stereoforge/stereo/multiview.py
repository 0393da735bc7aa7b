"""Training a matcher without labels, on a pair and any extra views of it (DMS)."""

import torch
from torch import Tensor, nn

from stereoforge.backbones.backbone import Backbone
from stereoforge.backbones.common import Outputs
from stereoforge.geometry import masks
from stereoforge.settings.dms import MultiViewLoss, Sources
from stereoforge.stereo.belief import surprise
from stereoforge.stereo.matcher import Match, Matcher
from stereoforge.stereo.supervised import labelled_terms, robust_error
from stereoforge.tensors import Batch
from stereoforge.training.losses import edge_aware_smoothness, masked_mean
from stereoforge.training.multiview import better_neighbours, least_error


def label_free_terms(answer: Match | Outputs, views: Batch, loss: MultiViewLoss, masked: bool) -> dict[str, Tensor]:
    """If `masked`, pixels that the answer itself calls occluded or out of frame have no photometric error."""
    final = answer.disparity
    scored = masks.visible(final.detach()) if masked else torch.ones_like(final, dtype=torch.bool)
    outputs, terms = ([(1.0, final)], {}) if isinstance(answer, Match) else (answer.shares(), dict(answer.terms))
    if loss.belief and answer.log_probability is not None:
        terms["belief"] = loss.belief * surprise(answer.log_probability, views)
    if loss.neighbours:
        better = better_neighbours(views, final.detach())
        terms["neighbours"] = loss.neighbours * masked_mean(robust_error(final, better), scored)
    errors = [share * least_error(views, each, "left", loss.ssim_share, loss.ssim_window) for share, each in outputs]
    roughness = [share * edge_aware_smoothness(each, loss.edges * views["left"]) for share, each in outputs]
    return terms | {
        "photometric": loss.photometric * masked_mean(torch.stack(errors).sum(0), scored),
        # Halved, because DMS averages the two axes.
        "smoothness": loss.smoothness * torch.stack(roughness).sum(0).mean() / 2,
    }


class MultiView(nn.Module):
    def __init__(self, matcher: Matcher | Backbone, max_disparity: int, sources: Sources, loss: MultiViewLoss) -> None:
        super().__init__()
        self.matcher, self.max_disparity, self.sources, self.loss = matcher, max_disparity, sources, loss

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        views = {name: batch[name] for name in ("left", "right", *self.sources.views)}
        answer = self.matcher(views["left"], views["right"], self.max_disparity)
        if self.sources.distil:
            return labelled_terms(answer, batch["disparity"], self.max_disparity)
        return label_free_terms(answer, views, self.loss, self.sources.masked)
