"""A MonoDepth2-style network: a residual encoder, and a decoder with an output at four scales."""

import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.layers import UNet
from stereoforge.mono.encoder import PretrainedEncoder
from stereoforge.sample import Image, Map
from stereoforge.settings.dms import MonoShape
from stereoforge.tensors import as_map, as_tensor, inference

SCALES = 4
MIN_DISPARITY = 1e-3  # as a share of the largest, which keeps depth finite
START = -1.0  # the first logit: about a quarter of the largest disparity, from where most pixels feel a gradient


class MonoDepth(nn.Module):
    def __init__(self, settings: MonoShape) -> None:
        super().__init__()
        self.settings = settings
        self.body = UNet(3, settings.widths, finest=0, blocks=settings.blocks)
        self.encoder = settings.encoder and PretrainedEncoder(settings.encoder, settings.widths[1:])
        if self.encoder:
            del self.body.down[1:]
        self.heads = nn.ModuleList(nn.Conv2d(width, 1, 3, padding=1) for width in settings.widths[:SCALES])

    def forward(self, images: Tensor) -> list[Tensor]:
        """Disparity as a share of the width, at each scale, finest first."""
        centred = (images - 0.45) / 0.225
        if self.encoder:
            features = self.body.decode([self.body.down[0](centred), *self.encoder(images)])
        else:
            features = self.body(centred)
        shares = ((head(level).float() + START).sigmoid() for head, level in zip(self.heads, features, strict=False))
        return [self.settings.max_disparity * (MIN_DISPARITY + (1 - MIN_DISPARITY) * share) for share in shares]

    def disparity(self, images: Tensor) -> Tensor:
        """For images of any size, in pixels, as the rig that the model was trained on would measure it."""
        small = F.interpolate(images, self.settings.size, mode="bilinear", align_corners=False, antialias=True)
        return in_pixels(self(small)[0], images.shape[2], images.shape[3])

    def predict(self, image: Image) -> Map:
        with inference(self) as device:
            return as_map(self.disparity(as_tensor(image, device)))


def in_pixels(share: Tensor, height: int, width: int) -> Tensor:
    return width * F.interpolate(share, (height, width), mode="bilinear", align_corners=False)
