"""Convolution blocks that several networks are built from."""

from typing import Any, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.tensors import full_precision

Network = TypeVar("Network", bound=nn.Module)
FEW_ROWS = 20480  # the limit in PyTorch's `use_mkldnn`


class Conv3d(nn.Conv3d):
    """PyTorch judges a lone float32 volume's size without its width, and gives most a far slower kernel than oneDNN."""

    def forward(self, x: Tensor) -> Tensor:
        if not _passed_over(x):
            return super().forward(x)
        if torch.is_grad_enabled():  # the backward pass chooses again, and only oneDNN's own layout sways it
            return super().forward(x.to_mkldnn()).to_dense().contiguous(memory_format=torch.channels_last_3d)
        padding: Any = self.padding
        return torch.mkldnn_convolution(x, self.weight, self.bias, padding, self.stride, self.dilation, self.groups)


def _passed_over(volume: Tensor) -> bool:
    if torch.compiler.is_exporting() or torch.is_autocast_enabled("cpu") or not torch.backends.mkldnn.is_available():
        return False
    return volume.is_cpu and volume.dtype == torch.float32 and len(volume) == 1 and volume.shape[:4].numel() <= FEW_ROWS


def conv(inputs: int, outputs: int, stride: int = 1, *, dims: int = 2, activate: bool = True) -> nn.Sequential:
    """A 3-wide convolution in 2 or 3 dimensions, with batch norm and ReLU."""
    kind, norm = (nn.Conv2d, nn.BatchNorm2d) if dims == 2 else (Conv3d, nn.BatchNorm3d)
    layers = [kind(inputs, outputs, 3, stride, 1, bias=False), norm(outputs)]
    return nn.Sequential(*layers, nn.ReLU(inplace=True)) if activate else nn.Sequential(*layers)


class DilatedConv(nn.Conv2d):
    """A dilated 3×3 convolution that trains in float32 on a CPU.

    oneDNN's bfloat16 weight gradient for one is silently wrong unless the channels are a multiple of 16.
    """

    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__(channels, channels, 3, padding=dilation, dilation=dilation)

    def forward(self, x: Tensor) -> Tensor:
        if not (x.is_cpu and torch.is_grad_enabled()):
            return super().forward(x)
        with full_precision(x):
            return super().forward(x.float()).to(x.dtype)


class Residual(nn.Module):
    def __init__(self, channels: int, dims: int = 2) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv(channels, channels, dims=dims), conv(channels, channels, dims=dims, activate=False)
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.body(x).add_(x).relu_()


class UNet(nn.Module):
    """Halves the size once per entry of `widths`, then comes back up to the level `finest` (0 is half size).

    Returns a feature map per level, finest first; those finer than `finest` come straight from the encoder.
    """

    def __init__(self, inputs: int, widths: list[int], finest: int, blocks: int = 1) -> None:
        super().__init__()
        self.finest = finest
        self.down = nn.ModuleList(
            nn.Sequential(conv(before, width, 2), *(Residual(width) for _ in range(blocks if level else 0)))
            for level, (before, width) in enumerate(zip([inputs, *widths], widths, strict=False))
        )
        levels = range(finest, len(widths) - 1)
        self.narrow = nn.ModuleList(nn.Conv2d(widths[level + 1], widths[level], 1) for level in levels)
        self.merge = nn.ModuleList(conv(widths[level], widths[level]) for level in levels)

    def forward(self, x: Tensor) -> list[Tensor]:
        return self.decode([x := down(x) for down in self.down])

    def decode(self, features: list[Tensor]) -> list[Tensor]:
        for step in reversed(range(len(self.merge))):
            level = self.finest + step
            coarser = enlarge(self.narrow[step](features[level + 1]), 2)
            features[level] = self.merge[step](features[level] + coarser)
        return features


def channels_last(network: Network) -> Network:
    """Lay out the convolutions' weights as their inputs are, or each call would transpose them."""
    for weights in network.parameters():
        if layout := {4: torch.channels_last, 5: torch.channels_last_3d}.get(weights.ndim):
            weights.data = weights.data.contiguous(memory_format=layout)
    return network


def _foldable(block: nn.Module) -> bool:
    """Only exact types count: a subclass in a user's network may compute anything."""
    first, norm, *_ = *block.children(), None, None
    return (
        type(block) is nn.Sequential
        and type(first) in (nn.Conv2d, nn.Conv3d, nn.ConvTranspose3d, Conv3d, DilatedConv)
        and type(norm) in (nn.BatchNorm2d, nn.BatchNorm3d)
        and getattr(norm, "track_running_stats", False)
    )


def fold_norms(network: Network) -> Network:
    """Merge each batch norm of `conv` into its convolution, channels last. That is only fit for inference."""
    block: Any
    for block in filter(_foldable, network.modules()):
        block[0], block[1] = nn.utils.fuse_conv_bn_eval(block[0], block[1], block[0].transposed), nn.Identity()
    return channels_last(network)


def enlarge(x: Tensor, factor: int) -> Tensor:
    return F.interpolate(x, scale_factor=factor, mode="bilinear", align_corners=False).to(x.dtype)


def zeroed(layer: nn.Module) -> nn.Module:
    """Start a residual branch at nothing, so that the untrained network is its own sensible baseline."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer
