"""The 3-D hourglass that turns matching scores into a belief about each pixel's disparity."""

import torch
from torch import Tensor, nn

from stereoforge.layers import Conv3d, Residual, conv, zeroed
from stereoforge.stereo.volume import fold, unfold


class Hourglass(nn.Module):
    """Reads and writes a quarter-size volume, but works on it folded to an eighth, for an eighth of the cost.

    At each scale the left image's features gate the channels, so that evidence spreads within surfaces.
    """

    def __init__(self, groups: int, width: int, guides: list[int]) -> None:
        super().__init__()
        widths = [width, 2 * width, 3 * width]
        self.down = nn.ModuleList(
            [
                conv(8 + groups, width, dims=3),
                nn.Sequential(conv(widths[0], widths[1], 2, dims=3), conv(widths[1], widths[1], dims=3)),
                nn.Sequential(conv(widths[1], widths[2], 2, dims=3), Residual(widths[2], 3), Residual(widths[2], 3)),
            ]
        )
        self.gates = nn.ModuleList(nn.Conv2d(guide, own, 1) for guide, own in zip(guides, widths, strict=True))
        self.widen = nn.ModuleList(Conv3d(widths[level + 1], 8 * widths[level], 1) for level in range(2))
        self.merge = nn.ModuleList([conv(widths[0], widths[0], dims=3), Residual(widths[1], 3)])
        self.head = zeroed(Conv3d(width, 8, 3, padding=1))

    def forward(self, fine: Tensor, coarse: Tensor, guides: list[Tensor]) -> Tensor:
        x = torch.cat([fold(fine), coarse], 1).contiguous(memory_format=torch.channels_last_3d)
        gates = [2 * gate(guide).sigmoid().unsqueeze(2) for gate, guide in zip(self.gates, guides, strict=True)]
        skips = [x := down(x) * gate for down, gate in zip(self.down, gates, strict=True)]
        for level in (1, 0):
            x = self.merge[level](torch.addcmul(skips[level], unfold(self.widen[level](x)), gates[level]))
        return unfold(self.head(x)).squeeze(1)
