"""Training the matcher without labels, on a pair and any extra views of it (DMS)."""

import torch
from torch import Tensor, nn

from stereoforge.geometry import masks
from stereoforge.settings.dms import MultiViewLoss, Sources
from stereoforge.stereo.belief import expected_error
from stereoforge.stereo.matcher import Matcher
from stereoforge.tensors import Batch
from stereoforge.training.losses import edge_aware_smoothness, masked_mean
from stereoforge.training.multiview import least_error


class MultiView(nn.Module):
    def __init__(self, matcher: Matcher, max_disparity: int, sources: Sources, loss: MultiViewLoss) -> None:
        super().__init__()
        self.matcher, self.max_disparity, self.sources, self.loss = matcher, max_disparity, sources, loss

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        views = {name: batch[name] for name in ("left", "right", *self.sources.views)}
        match = self.matcher(views["left"], views["right"], self.max_disparity)
        final = match.disparity
        scored = masks.visible(final.detach()) if self.sources.masked else torch.ones_like(final, dtype=torch.bool)
        error = least_error(views, final, window=self.loss.ssim_window)
        return {
            "photometric": self.loss.photometric * masked_mean(error, scored),
            "belief": self.loss.belief * expected_error(match, views),
            # Halved, because the paper averages the two axes.
            "smoothness": self.loss.smoothness * edge_aware_smoothness(final, views["left"]).mean() / 2,
        }
