"""SSDNet (Zhao et al., 2023): depth and colour encoders whose shared features guide the depth decoder."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.layers import zeroed
from stereoforge.sample import Image, Map
from stereoforge.settings.ssdnet import SsdNetModel
from stereoforge.tensors import as_map, as_tensor, inference
from stereoforge.upsampling.restormer import RestormerBlock

CONTRAST_FLOOR = 0.01  # as a share of the depth's range


def resample(depth: Tensor, size: tuple[int, ...]) -> Tensor:
    """Pillow's anti-aliased bicubic, the kernel of the published protocol, in either direction."""
    return F.interpolate(depth.float(), size, mode="bicubic", align_corners=False, antialias=True)


@dataclass(frozen=True)
class Normalised:
    """depth = base + scale · residual, and the network reads (depth − origin) / scale. No truth is involved."""

    base: Tensor  # the input, enlarged bicubically
    origin: Tensor
    scale: Tensor
    span: Tensor  # the input's range

    def __call__(self, depth: Tensor) -> Tensor:
        return (depth - self.origin) / self.scale


def normalise(small: Tensor, size: tuple[int, ...], factor: int, *, local: bool) -> Normalised:
    """By the input's range or, if `local`, by its local mean and contrast, so that faint and deep edges look alike."""
    lowest, highest = small.amin((2, 3), keepdim=True), small.amax((2, 3), keepdim=True)
    span = (highest - lowest).clamp(min=1e-6)
    if not local:
        return Normalised(resample(small, size), lowest, span, span)
    padded = F.pad(resample(small, tuple(side // factor for side in size)), (1, 1, 1, 1), "replicate")
    contrast = F.max_pool2d(padded, 3, 1) + F.max_pool2d(-padded, 3, 1) + CONTRAST_FLOOR * span
    smooth = F.interpolate(
        torch.cat([F.avg_pool2d(padded, 3, 1), contrast / 4], 1), size, mode="bilinear", align_corners=False
    )
    return Normalised(resample(small, size), smooth[:, :1], smooth[:, 1:], span)


class Encoder(nn.Module):
    def __init__(self, channels: int, settings: SsdNetModel) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.PixelUnshuffle(settings.patch), nn.Conv2d(channels * settings.patch**2, settings.width, 3, padding=1)
        )
        self.blocks = nn.ModuleList(RestormerBlock(settings.width, settings.heads) for _ in range(settings.blocks))

    def forward(self, image: Tensor) -> list[Tensor]:
        """The features after each block: shared in the first half of the channels, private in the second."""
        x = self.stem(image).contiguous(memory_format=torch.channels_last)
        return [x := block(x) for block in self.blocks]


def _decoder(inputs: int, channels: int, settings: SsdNetModel) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, settings.width, 1),
        *(RestormerBlock(settings.width, settings.heads) for _ in range(settings.blocks)),
        zeroed(nn.Conv2d(settings.width, channels * settings.patch**2, 3, padding=1)),
        nn.PixelShuffle(settings.patch),
    )


@dataclass(frozen=True)
class Upsampled:
    depth: Tensor
    normalised: Normalised
    depth_stages: list[Tensor]
    rgb_stages: list[Tensor]


class SsdNet(nn.Module):
    """Untrained, it is exactly bicubic. Scaling or offsetting the input does the same to the output."""

    def __init__(self, settings: SsdNetModel) -> None:
        super().__init__()
        self.settings = settings
        self.encode_depth, self.encode_rgb = Encoder(1, settings), Encoder(3, settings)
        self.decode_depth = _decoder(settings.width * 3 // 2, 1, settings)
        self.decode_rgb = _decoder(settings.width, 3, settings)  # for training only

    def forward(self, small: Tensor, rgb: Tensor) -> Upsampled:
        normalised = normalise(small, rgb.shape[-2:], self.settings.factor, local=self.settings.local_contrast)
        depth_stages, rgb_stages = self.encode_depth(normalised(normalised.base)), self.encode_rgb((rgb - 0.45) / 0.225)
        shared_rgb, _ = rgb_stages[-1].chunk(2, 1)
        residual = self.decode_depth(torch.cat([depth_stages[-1], shared_rgb], 1)).float()
        return Upsampled(normalised.base + normalised.scale * residual, normalised, depth_stages, rgb_stages)

    def predict(self, small: Map, rgb: Image) -> Map:
        """The sides of `rgb` are multiples of the model's factor."""
        with inference(self) as device:
            return as_map(self(as_tensor(small, device), as_tensor(rgb, device)).depth)
