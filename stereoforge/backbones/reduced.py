"""SASS's narrower, shallower PSMNet with one output. Its sizes are unpublished, so these are ours."""

import torch
from torch import Tensor, nn

from stereoforge.backbones.common import Outputs, stage
from stereoforge.backbones.psmnet import Hourglass, concatenation_volume, regress
from stereoforge.layers import conv


class ReducedPsmNet(nn.Module):
    SIZES = {"paper": {}, "small": {"width": 16, "depths": (1, 2)}}

    def __init__(self, width: int = 32, depths: tuple[int, int] = (3, 4), volume: int = 16) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            *(conv(3, width, 2), stage(width, width, depths[0]), stage(width, 2 * width, depths[1], stride=2)),
            nn.Conv2d(2 * width, width, 1),
        )
        self.start = nn.Sequential(conv(2 * width, volume, dims=3), conv(volume, volume, dims=3))
        self.hourglass = Hourglass(volume)

    def features(self, images: Tensor) -> Tensor:
        return self.encoder(2 * images - 1)

    def forward(self, left: Tensor, right: Tensor, max_disparity: int) -> Outputs:
        features = self.features(torch.cat([left, right]))
        volume = self.start(concatenation_volume(features, max_disparity // 4))
        cost = self.hourglass.head(volume + self.hourglass(volume, None, 0.0)[0]).float()
        return Outputs([regress(cost)], [1.0], features=features, log_probability=cost[:, 0].log_softmax(1))
