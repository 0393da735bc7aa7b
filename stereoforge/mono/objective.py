"""MonoDepth2's stereo-only loss, with DMS's extra views as further sources."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.mono.network import MonoDepth, in_pixels
from stereoforge.settings.dms import Sources
from stereoforge.tensors import Batch
from stereoforge.training.augment import colour_jitter
from stereoforge.training.losses import edge_aware_smoothness
from stereoforge.training.multiview import least_error


class MonoObjective(nn.Module):
    def __init__(self, model: MonoDepth, sources: Sources, smoothness: float) -> None:
        super().__init__()
        self.model, self.sources, self.smoothness = model, sources, smoothness

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        views = {name: batch[name] for name in ("left", "right", *self.sources.views)}
        target = "left" if torch.rand(()) < 0.5 else "right"
        image = views[target]
        # Mirroring the network's input and output equals mirroring every view and negating the translations.
        mirror = [-1] if torch.rand(()) < 0.5 else []
        shares = [share.flip(mirror) for share in self.model(colour_jitter(image).flip(mirror))]

        # Auto-masking: a pixel that some unwarped view already explains teaches nothing.
        unwarped = least_error(views, torch.zeros_like(image[:, :1]), target)
        photometric, smoothness = [], []
        for scale, share in enumerate(shares):
            error = least_error(views, in_pixels(share, *image.shape[-2:]), target)
            photometric.append(torch.minimum(error, unwarped).mean())
            relative = share / share.mean((2, 3), keepdim=True)
            smoothness.append(edge_aware_smoothness(relative, F.avg_pool2d(image, 2 << scale)).mean() / 2**scale)
        return {
            "photometric": torch.stack(photometric).mean(),
            "smoothness": self.smoothness * torch.stack(smoothness).mean(),
        }
