"""A small network that repairs the right view before matching. It stands in for the paper's MIRNet."""

import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.layers import UNet, zeroed
from stereoforge.sample import Image
from stereoforge.settings.sass import Degradation, RestorerShape
from stereoforge.synthesis.degrade import degrade
from stereoforge.tensors import Batch, as_image, as_tensor, inference, pad_to_multiple


class Restorer(nn.Module):
    def __init__(self, settings: RestorerShape) -> None:
        super().__init__()
        self.settings, self.body = settings, UNet(3, settings.widths, finest=0)
        self.head = zeroed(nn.Conv2d(settings.widths[0], 3 * 2**2, 3, padding=1))

    def forward(self, images: Tensor) -> Tensor:
        features = self.body(pad_to_multiple(2 * images - 1, 2 ** len(self.settings.widths)))[0]
        return images + F.pixel_shuffle(self.head(features), 2)[..., : images.shape[2], : images.shape[3]] / 4

    def restore(self, image: Image) -> Image:
        with inference(self) as device:
            return as_image(self(as_tensor(image, device)))


class Restoration(nn.Module):
    """Learns from left views, which it degrades itself. Unlike the other methods, it is told the degradation."""

    def __init__(self, restorer: Restorer, degradation: Degradation) -> None:
        super().__init__()
        self.restorer, self.degradation = restorer, degradation

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return {"restoration": F.l1_loss(self.restorer(degrade(batch["left"], self.degradation)), batch["left"])}
