"""A pretrained image encoder, such as ResNet or DINOv2, as the upper four levels of the monocular network."""

from typing import Self

import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.errors import StereoforgeError
from stereoforge.hub import from_hub, normalise, pretrained_network
from stereoforge.settings.dms import Encoder

STRIDES = (4, 8, 16, 32)


class PretrainedEncoder(nn.Module):
    def __init__(self, settings: Encoder, widths: list[int]) -> None:
        from transformers import AutoConfig, Dinov2Backbone, ResNetBackbone

        super().__init__()
        config = from_hub(AutoConfig.from_pretrained, settings.name, trust_remote_code=False)
        kinds = {"resnet": ResNetBackbone, "dinov2": Dinov2Backbone}
        if config.model_type not in kinds:
            raise StereoforgeError(
                f"The encoder '{settings.name}' is a {config.model_type}; name a ResNet or a DINOv2."
            )
        stages = len(config.stage_names) - 1
        config.out_indices = [stages * level // len(STRIDES) for level in range(1, len(STRIDES) + 1)]
        self.network = pretrained_network(kinds[config.model_type], settings.name, config=config)
        self.network.requires_grad_(not settings.frozen)
        self.frozen, self.patch = settings.frozen, getattr(config, "patch_size", 1)
        self.narrow = nn.ModuleList(nn.Conv2d(*ends, 1) for ends in zip(self.network.channels, widths, strict=True))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.network.train(mode and not self.frozen)
        return self

    def forward(self, images: Tensor) -> list[Tensor]:
        height, width = images.shape[-2:]
        patched = [extent // self.patch * self.patch for extent in (height, width)]
        stages = self.network(normalise(F.interpolate(images, patched, mode="bilinear", align_corners=False)))
        return [
            F.interpolate(narrow(stage), (height // stride, width // stride), mode="bilinear", align_corners=False)
            for narrow, stage, stride in zip(self.narrow, stages.feature_maps, STRIDES, strict=True)
        ]
