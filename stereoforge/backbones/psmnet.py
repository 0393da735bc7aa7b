"""PSMNet (Chang and Chen, 2018): pooled context, a concatenation volume and three stacked 3-D hourglasses."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.backbones.common import Outputs, in_cells, resized, shifted, stage
from stereoforge.layers import Conv3d, Residual, conv, enlarge
from stereoforge.stereo.volume import modulate
from stereoforge.tensors import full_precision

POOLS = (64, 32, 16, 8)
PIXELS_AT_ONCE = 2048


def _up(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.ConvTranspose3d(inputs, outputs, 3, 2, 1, 1, bias=False), nn.BatchNorm3d(outputs))


def concatenation_volume(features: Tensor, cells: int) -> Tensor:
    """B×2C×cells×H×W from both views' features: each left pixel's beside those of its match, or zero out of frame."""
    own, other = features.chunk(2)
    moved, inside = (shifted(each, cells).movedim(1, -1) for each in (other, torch.ones_like(own[:1, :1, :1])))
    # Built channels last, as it is used: a volume takes long to transpose.
    return torch.cat([own.movedim(1, -1)[:, None] * inside, moved], -1).movedim(-1, 1)


def regress(cost: Tensor) -> Tensor:
    """The expected disparity at full size, from B×1×D×H×W scores at a quarter of it.

    It equals trilinear enlargement and a softmax. Along D that is a matrix product, and on a CPU it is taken a few rows
    at a time, so that the full-size volume never leaves the cache.
    """
    with full_precision(cost):
        stretch = F.interpolate(torch.eye(cost.shape[2], device=cost.device)[None], scale_factor=4, mode="linear")[0]
        disparities = torch.arange(stretch.shape[1], device=cost.device, dtype=stretch.dtype)
        scores = enlarge(cost[:, 0].contiguous(memory_format=torch.channels_last), 4).movedim(1, -1)
        parts = scores.flatten(0, 2).split(PIXELS_AT_ONCE if cost.is_cpu else scores.numel())
        return torch.cat([(part @ stretch).softmax(1) @ disparities for part in parts]).view(scores.shape[:3])[:, None]


class Hourglass(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        wide = 2 * width
        self.halve = nn.Sequential(conv(width, wide, 2, dims=3), conv(wide, wide, dims=3, activate=False))
        self.inner = nn.Sequential(conv(wide, wide, 2, dims=3), conv(wide, wide, dims=3), _up(wide, wide))
        self.restore = _up(wide, width)
        self.head = nn.Sequential(conv(width, width, dims=3), Conv3d(width, 1, 3, padding=1, bias=False))

    def forward(self, volume: Tensor, first_down: Tensor | None, last_up: Tensor | float) -> list[Tensor]:
        """The change to the volume, and the half-size skips on the way down and up."""
        down = self.halve(volume).add_(last_up).relu_()
        up = self.inner(down).add_(down if first_down is None else first_down).relu_()
        return [self.restore(up), down, up]


class PsmNet(nn.Module):
    SIZES = {"paper": {}, "small": {"width": 16, "depths": (1, 2, 1, 1)}}

    def __init__(
        self, width: int = 32, depths: tuple[int, ...] = (3, 16, 3, 3), gain: float = 10.0, spread: float = 0.25
    ) -> None:
        super().__init__()
        self.peak = gain, spread
        self.early = nn.Sequential(
            *(conv(3, width, 2), conv(width, width), conv(width, width)),
            *(stage(width, width, depths[0]), stage(width, 2 * width, depths[1], stride=2)),
        )
        self.late = nn.Sequential(stage(2 * width, 4 * width, depths[2]), stage(4 * width, 4 * width, depths[3], 1, 2))
        # Linear layers, because a small image pools down to one pixel, where batch norm is undefined.
        self.pools = nn.ModuleList(nn.Sequential(nn.Linear(4 * width, width), nn.ReLU()) for _ in POOLS)
        self.describe = nn.Sequential(conv(10 * width, 4 * width), nn.Conv2d(4 * width, width, 1, bias=False))
        self.start = nn.Sequential(conv(2 * width, width, dims=3), conv(width, width, dims=3), Residual(width, 3))
        self.hourglasses = nn.ModuleList(Hourglass(width) for _ in range(3))

    def features(self, images: Tensor) -> Tensor:
        early = self.early(2 * images - 1)
        late = self.late(early)
        pooled = (F.avg_pool2d(late, size, ceil_mode=True).movedim(1, -1) for size in POOLS)
        context = [resized(pool(each).movedim(-1, 1), late) for pool, each in zip(self.pools, pooled, strict=True)]
        return self.describe(torch.cat([early, late, *context], 1))

    def forward(self, left: Tensor, right: Tensor, max_disparity: int, hints: Tensor | None = None) -> Outputs:
        features = self.features(torch.cat([left, right]))
        pairs = concatenation_volume(features, max_disparity // 4)
        if hints is not None:
            pairs = pairs * modulate(torch.ones_like(pairs[:, 0]), in_cells(hints), *self.peak)[:, None].to(pairs.dtype)
        volume = start = self.start(pairs)
        first_down, up, cost, disparities = None, 0.0, 0.0, []
        for hourglass in self.hourglasses:
            change, down, up = hourglass(volume, first_down, up)
            volume, first_down = change.add_(start), down if first_down is None else first_down
            cost = hourglass.head(volume).float() + cost  # type: ignore[operator]
            if self.training or hourglass is self.hourglasses[-1]:
                disparities.append(regress(cost))
        return Outputs(disparities, [0.5, 0.7, 1.0][-len(disparities) :], features=features)
