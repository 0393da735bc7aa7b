"""StereoNet (Khamis et al., 2018): a coarse difference volume, then edge-aware refinement at each finer size."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.backbones.common import Block, Outputs, resized, shifted, stage
from stereoforge.layers import Conv3d, conv, enlarge, zeroed
from stereoforge.stereo.volume import expectation

HALVINGS = 3


class StereoNet(nn.Module):
    SIZES = {"paper": {}, "small": {"width": 16, "blocks": 2, "dilations": (2, 1)}}

    def __init__(self, width: int = 32, blocks: int = 6, dilations: tuple[int, ...] = (1, 2, 4, 8, 1, 1)) -> None:
        super().__init__()
        self.describe = nn.Sequential(
            *(nn.Conv2d(width if level else 3, width, 5, 2, 2) for level in range(HALVINGS)),
            stage(width, width, blocks),
            nn.Conv2d(width, width, 3, padding=1),
        )
        self.filter = nn.Sequential(*(conv(width, width, dims=3) for _ in range(4)), Conv3d(width, 1, 3, padding=1))
        self.refiners = nn.ModuleList(
            nn.Sequential(
                conv(4, width),
                *(Block(width, width, dilation=dilation) for dilation in dilations),
                zeroed(nn.Conv2d(width, 1, 3, padding=1)),
            )
            for _ in range(HALVINGS)
        )

    def forward(self, left: Tensor, right: Tensor, max_disparity: int) -> Outputs:
        own, other = self.describe(2 * torch.cat([left, right]) - 1).chunk(2)
        volume = own[:, :, None] - shifted(other, max_disparity >> HALVINGS)
        cost = self.filter(volume.contiguous(memory_format=torch.channels_last_3d))[:, 0].float()
        levels = [expectation((-cost).softmax(1))]
        for level, refine in enumerate(self.refiners, 1):
            disparity, shrink = 2 * enlarge(levels[-1], 2), 2 ** (HALVINGS - level)
            guide = torch.cat([disparity * (shrink / 32), 2 * F.avg_pool2d(left, shrink) - 1], 1)
            levels.append(F.relu(disparity + refine(guide.contiguous(memory_format=torch.channels_last))))
        return Outputs([resized(each, left) * (left.shape[3] / each.shape[3]) for each in levels], [1.0] * len(levels))
