"""MonoDepth2's stereo-only loss, with DMS's extra views as further sources."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.mono.network import MonoDepth, in_pixels
from stereoforge.settings.dms import MonoLoss, Sources
from stereoforge.tensors import Batch
from stereoforge.training.augment import colour_jitter
from stereoforge.training.losses import edge_aware_smoothness
from stereoforge.training.multiview import least_error


class MonoObjective(nn.Module):
    def __init__(self, model: MonoDepth, sources: Sources, loss: MonoLoss) -> None:
        super().__init__()
        self.model, self.sources, self.loss = model, sources, loss

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        views = {name: batch[name] for name in ("left", "right", *self.sources.views)}
        target = "left" if torch.rand(()) < 0.5 else "right"
        image = views[target]
        # Mirroring the network's input and output equals mirroring every view and negating the translations.
        mirror = [-1] if torch.rand(()) < 0.5 else []
        shares = [share.flip(mirror) for share in self.model(colour_jitter(image).flip(mirror))]

        photometric, smoothness = [], []
        sized, ceiling = views, self._ceiling(views, target)
        for scale, share in enumerate(shares):
            if scale and self.loss.pyramid:
                sized = {name: F.avg_pool2d(view, 2**scale) for name, view in views.items()}
                ceiling = self._ceiling(sized, target)
            disparity = in_pixels(share, *sized[target].shape[-2:])
            photometric.append(torch.minimum(least_error(sized, disparity, target), ceiling).mean())
            relative = share / share.mean((2, 3), keepdim=True)
            smoothness.append(edge_aware_smoothness(relative, F.avg_pool2d(image, 2 << scale)).mean() / 2**scale)
        return {
            "photometric": torch.stack(photometric).mean(),
            "smoothness": self.loss.smoothness * torch.stack(smoothness).mean(),
        }

    def _ceiling(self, views: dict[str, Tensor], target: str) -> Tensor:
        """The largest error that counts. With auto-masking, a pixel that an unwarped view explains teaches nothing."""
        still = torch.zeros_like(views[target][:, :1])
        return least_error(views, still, target) if self.loss.auto_mask else still + torch.inf
