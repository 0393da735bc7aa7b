"""Training the matcher without labels, on a pair and any extra views of it (DMS)."""

import torch
from torch import Tensor, nn

from stereoforge.geometry import masks
from stereoforge.settings.dms import MultiViewLoss, Sources
from stereoforge.stereo.matcher import Matcher
from stereoforge.tensors import Batch
from stereoforge.training.losses import edge_aware_smoothness, masked_mean
from stereoforge.training.multiview import least_error

BELIEF_SHARE = 0.3  # of the photometric loss, for the belief's mean; the final disparity has the rest


class MultiView(nn.Module):
    def __init__(self, matcher: Matcher, max_disparity: int, sources: Sources, loss: MultiViewLoss) -> None:
        super().__init__()
        self.matcher, self.max_disparity, self.sources, self.loss = matcher, max_disparity, sources, loss

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        views = {name: batch[name] for name in ("left", "right", *self.sources.views)}
        match = self.matcher(views["left"], views["right"], self.max_disparity)
        final = match.disparity
        scored = masks.visible(final.detach()) if self.sources.masked else torch.ones_like(final, dtype=torch.bool)

        def photometric(disparity: Tensor) -> Tensor:
            return self.loss.photometric * masked_mean(
                least_error(views, disparity, window=self.loss.ssim_window), scored
            )

        return {
            "photometric": (1 - BELIEF_SHARE) * photometric(final),
            "belief": BELIEF_SHARE * photometric(match.expected()),
            # Halved, because the paper averages the two axes.
            "smoothness": self.loss.smoothness * edge_aware_smoothness(final, views["left"]).mean() / 2,
        }
