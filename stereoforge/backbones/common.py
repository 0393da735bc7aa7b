"""What a backbone returns, and the pieces that several use."""

from dataclasses import dataclass, field

import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.layers import DilatedConv, conv


@dataclass(frozen=True)
class Outputs:
    disparities: list[Tensor]  # B×1×H×W in pixels; the answer is last
    weights: list[float]  # how much each counts in a loss
    terms: dict[str, Tensor] = field(default_factory=dict)  # the network's own losses, which need no labels
    features: Tensor | None = None  # 2B×C×H/4×W/4, the left images' and then the right images'
    log_probability: Tensor | None = None  # B×D×H/4×W/4, over disparities 4 px apart

    @property
    def disparity(self) -> Tensor:
        return self.disparities[-1]

    def shares(self) -> list[tuple[float, Tensor]]:
        return [(weight / sum(self.weights), each) for weight, each in zip(self.weights, self.disparities, strict=True)]


class Block(nn.Module):
    """A residual block that may change the width, halve the size or dilate."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> None:
        super().__init__()
        dilated = nn.Sequential(DilatedConv(outputs, dilation), nn.BatchNorm2d(outputs))
        second = dilated if dilation > 1 else conv(outputs, outputs, activate=False)
        self.body = nn.Sequential(conv(inputs, outputs, stride), second)
        self.skip = nn.Identity() if (inputs, stride) == (outputs, 1) else nn.Conv2d(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return self.body(x).add_(self.skip(x)).relu_()


def stage(inputs: int, outputs: int, blocks: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    first = Block(inputs, outputs, stride, dilation)
    return nn.Sequential(first, *(Block(outputs, outputs, 1, dilation) for _ in range(blocks - 1)))


def shifted(features: Tensor, cells: int) -> Tensor:
    """B×C×cells×H×W: at disparity d, column x holds column x − d, or zero where that is out of frame."""
    return F.pad(features, (cells - 1, 0)).unfold(3, features.shape[3], 1).flip(3).transpose(2, 3)


def in_cells(hints: Tensor) -> Tensor:
    """Hints on the quarter-size grid. As in Guided Stereo a cell takes one pixel's, so their density is unchanged."""
    return hints[..., 1::4, 1::4] / 4


def resized(x: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(x, like.shape[-2:], mode="bilinear", align_corners=False)
