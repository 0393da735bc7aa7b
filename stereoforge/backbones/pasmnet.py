"""PASMnet (Wang et al., 2020): attention between the views' rows, at three sizes, and a refinement at full size."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.backbones.common import Outputs, resized
from stereoforge.geometry.warp import densify
from stereoforge.layers import Residual, UNet, conv, zeroed
from stereoforge.tensors import full_precision
from stereoforge.training.losses import masked_mean

STRIDES, SCALE_WEIGHTS = (16, 8, 4), (0.2, 0.3, 0.5)
ATTENDED = 0.1  # a pixel that gets less attention than this from the other view is occluded


def _swapped(both: Tensor) -> Tensor:
    """Tensors here hold the left views, then the right ones."""
    return both.roll(len(both) // 2, 0)


class ParallaxAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.head = Residual(width)
        self.query, self.key = (nn.Sequential(nn.Conv2d(width, width, 1), nn.BatchNorm2d(width)) for _ in range(2))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """New features, and 2B×H×W×W' scores of each pixel against the other view's row."""
        features = self.head(features)
        scores = self.query(features).permute(0, 2, 3, 1) @ _swapped(self.key(features)).transpose(1, 2)
        return features, scores.float() / features.shape[1]


def _attention(scores: Tensor, cells: int) -> tuple[Tensor, Tensor]:
    """The softmax over disparities under `cells`, and a 2B×H×W mask of the pixels that the other view attends to."""
    columns = torch.arange(scores.shape[-1], device=scores.device)
    disparity = columns[:, None] - columns
    allowed = (disparity >= 0) & (disparity < cells)
    allowed = torch.stack([allowed, allowed.T]).repeat_interleave(len(scores) // 2, 0)[:, None]
    attention = scores.masked_fill(~allowed, -torch.inf).softmax(-1)
    valid = (_swapped(attention).sum(2) > ATTENDED).float()
    return attention, -F.max_pool2d(-F.max_pool2d(valid, 3, 1, 1), 3, 1, 1) > 0  # closed, to lose pinholes


def _attention_loss(attention: Tensor, valid: Tensor, images: Tensor) -> Tensor:
    """Attention should rebuild the image, come back to where it started, and resemble its neighbours'."""
    rows = images.movedim(1, -1)
    with full_precision(rows):
        rebuilt, round_trip = attention @ _swapped(rows), attention @ _swapped(attention)
    strayed = (round_trip - torch.eye(attention.shape[-1], device=rows.device)).abs()
    roughness = attention.diff(dim=1).abs().mean() + (attention[..., 1:, 1:] - attention[..., :-1, :-1]).abs().mean()
    return 2 * (masked_mean((rebuilt - rows).abs().mean(-1) + strayed.mean(-1), valid) + roughness)


class PasmNet(nn.Module):
    SIZES = {"paper": {}, "small": {"width": 16, "blocks": 2}}

    def __init__(self, width: int = 32, blocks: int = 4) -> None:
        super().__init__()
        widths = [width * level for level in range(1, 6)]
        self.describe = UNet(3, widths, finest=1)
        self.joins = nn.ModuleList(conv(widths[level] + widths[level + 1], widths[level]) for level in (2, 1))
        self.stages = nn.ModuleList(
            nn.Sequential(*(ParallaxAttention(widths[level]) for _ in range(blocks))) for level in (3, 2, 1)
        )
        self.refine = UNet(4, widths[:4], finest=0)
        self.head = zeroed(nn.Conv2d(width, 8, 3, padding=1))

    def forward(self, left: Tensor, right: Tensor, max_disparity: int) -> Outputs:
        images = torch.cat([left, right])
        levels = self.describe(2 * images - 1)[3:0:-1]
        features, scores, loss = levels[0], images.new_zeros(()), images.new_zeros(())
        for scale, (stride, weight) in enumerate(zip(STRIDES, SCALE_WEIGHTS, strict=True)):
            if scale:
                features = self.joins[scale - 1](torch.cat([resized(features, levels[scale]), levels[scale]], 1))
                scores = F.interpolate(scores[:, None], scale_factor=2, mode="trilinear", align_corners=False)[:, 0]
            for block in self.stages[scale].children():
                features, more = block(features)
                scores = scores + more
            attention, valid = _attention(scores, max_disparity // stride)
            if self.training:
                loss = loss + weight * _attention_loss(attention, valid, F.avg_pool2d(images, stride))

        columns = torch.arange(attention.shape[-1], device=left.device)
        cells = columns - (attention[: len(left)] * columns).sum(-1)
        rough = STRIDES[-1] * resized(densify(torch.where(valid[: len(left)], cells, torch.inf)[:, None]), left)
        guide = torch.cat([2 * left - 1, rough / 32], 1).contiguous(memory_format=torch.channels_last)
        change, confidence = F.pixel_shuffle(self.head(self.refine(guide)[0]).float(), 2).chunk(2, 1)
        return Outputs([rough + confidence.sigmoid() * change], [1.0], {"attention": loss})
