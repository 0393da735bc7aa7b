"""Our own upsampler, for any factor: small U-Nets that take turns to correct the depth."""

import math
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.layers import channels_last, zeroed
from stereoforge.settings.upsampler import UpsamplerShape
from stereoforge.upsampling.grid import Grid, Kernel, box, cubic, tent

MULTIPLE = 16  # of the guide's sides
FLOOR = 0.003  # of the depth's range; fainter relief is not magnified any further
CUES, STATE = 24, 8  # channels


def _smooth(x: Tensor, times: int = 1) -> Tensor:
    for _ in range(times):
        x = F.pad(x, (1, 1, 1, 1), "replicate")
        x = torch.lerp((x[..., :-2] + x[..., 2:]) / 2, x[..., 1:-1], 0.5)
        x = torch.lerp((x[..., :-2, :] + x[..., 2:, :]) / 2, x[..., 1:-1, :], 0.5)
    return x


def _shuffle(x: Tensor) -> Tensor:
    """A pixel shuffle that moves whole runs of channels, which is much quicker on channels-last tensors."""
    return x.movedim(1, -1).unflatten(-1, (2, 2, -1)).transpose(2, 3).flatten(3, 4).flatten(1, 2).movedim(-1, 1)


class Evidence:
    """What the network reads, at half the guide's size, and how its answers apply. Depth is in units of its relief."""

    def __init__(self, small: Tensor, known: Tensor, rgb: Tensor, grid: Grid, floor: Tensor | float) -> None:
        self.small, self.known, self.grid = small, known, grid
        mean = _smooth(small)
        relief = _smooth(_smooth((small - mean).square()).sqrt(), 2)  # zero on a plane, however it slants
        unit = relief + floor
        self.coarse_unit, self.mean, self.relief = unit, grid.enlarge(mean), grid.enlarge(relief, tent)
        self.unit = 2 * (self.relief + floor)
        self.lowest, self.highest = (sign * grid.enlarge(F.max_pool2d(sign * small, 3, 1, 1), tent) for sign in (-1, 1))

        colour, tone = grid.shrink(rgb), grid.shrink(rgb, tent)
        variance = grid.shrink(rgb.square().sum(1, keepdim=True), tent) - tone.square().sum(1, keepdim=True)
        contrast = _smooth(variance.clamp(min=0)).sqrt() / 2 + 0.015
        self.detail = (rgb - grid.enlarge(colour)) / grid.enlarge(contrast, tent)  # what shrinking takes from the guide

        around = F.pad(small, (1, 1, 1, 1), "replicate")
        slopes = [around[..., 1:-1, 2:] - around[..., 1:-1, :-2], around[..., 2:, 1:-1] - around[..., :-2, 1:-1]]
        coarse = [
            torch.asinh(torch.cat([*slopes, 3 * (mean - _smooth(mean, 2))], 1) / (3 * unit)),
            (unit / floor).log() / 2 - 1,
            (colour - _smooth(colour)) / contrast,
            contrast.log() / 2 + 1.3,
            2 * tone.mean(1, keepdim=True) - 1,
            (tone[:, :1] - tone[:, 2:]) * 3,
            (~known).float(),
            torch.full_like(small, math.log2(grid.factor) - 3),
        ]
        self.cues = torch.cat([F.pixel_unshuffle(self.detail, 2), grid.enlarge(torch.cat(coarse, 1), stride=2)], 1)

    def misfit(self, depth: Tensor, kernel: Kernel) -> Tensor:
        """What an estimate leaves unexplained, if the input was shrunk with `kernel`."""
        return (self.small - self.grid.shrink(depth, kernel)) * self.known

    def state(self, depth: Tensor) -> Tensor:
        misfits = torch.cat([self.misfit(depth, kernel) for kernel in (cubic, box)], 1)
        misfits = self.grid.enlarge(2 * misfits / self.coarse_unit, stride=2)
        shape = F.pixel_unshuffle((depth - self.mean) / self.unit, 2)
        return torch.cat([shape, misfits, (3 * misfits).clamp(-1, 1)], 1)

    def corrected(self, depth: Tensor, output: Tensor) -> Tensor:
        """Three steps, as far as the network asks for each: add detail, cut overshoot, and agree with the input."""
        offset, gains, cut, trust = output.split([1, 3, 1, 1], 1)
        # As in a guided filter, part of the detail is linear in the guide, and so as sharp as it is.
        depth = depth + self.relief * (offset + (gains * self.detail).sum(1, keepdim=True))
        depth = torch.lerp(depth, depth.clamp(self.lowest, self.highest), torch.sigmoid(4 * cut))
        return depth + 2 * trust * self.grid.enlarge(self.misfit(depth, cubic))


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.second.weight.data *= 0.3

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x).relu_()).add_(x)


class Round(nn.Module):
    """A U-Net that also adds, at each level, what the round before it found."""

    def __init__(self, inputs: int, widths: list[int]) -> None:
        super().__init__()
        self.read = nn.Conv2d(inputs, widths[0], 3, padding=1)
        self.down = nn.ModuleList(nn.Conv2d(fine, coarse, 2, 2) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(nn.Conv2d(coarse, 4 * fine, 1) for fine, coarse in pairwise(widths))
        self.encode, self.decode = nn.ModuleList(map(Block, widths[1:])), nn.ModuleList(map(Block, widths[:-1]))
        self.head = zeroed(nn.Conv2d(widths[0], 4 * 6, 3, padding=1))

    def forward(self, x: Tensor, earlier: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        def recall(x: Tensor, level: int) -> Tensor:
            return x.add_(earlier[level]) if earlier else x

        levels = [recall(self.read(x.contiguous(memory_format=torch.channels_last)), 0)]
        for down, encode in zip(self.down, self.encode, strict=True):
            levels.append(encode(recall(down(levels[-1]), len(levels))))
        for level in reversed(range(len(self.up))):
            levels[level] = self.decode[level](levels[level] + _shuffle(self.up[level](levels[level + 1])))
        return F.pixel_shuffle(self.head(levels[0]).contiguous(), 2).float(), levels


class FastUpsampler(nn.Module):
    """Detail is added as a multiple of the local relief, so a plane takes on no texture."""

    def __init__(self, settings: UpsamplerShape) -> None:
        super().__init__()
        self.settings = settings
        inputs = [CUES + STATE] + [STATE] * (settings.rounds - 1)
        self.rounds = nn.ModuleList(Round(channels, settings.widths) for channels in inputs)
        channels_last(self)

    def forward(self, small: Tensor, known: Tensor, rgb: Tensor, grid: Grid, floor: Tensor | float) -> list[Tensor]:
        """The depth after each round. The holes of `small` have been filled, and `known` says where they were not."""
        evidence, depths = Evidence(small, known, rgb.contiguous(), grid, floor), [grid.enlarge(small)]
        levels: list[Tensor] = []
        for correct in self.rounds:
            state = evidence.state(depths[-1])
            output, levels = correct(state if levels else torch.cat([evidence.cues, state], 1), levels)
            depths.append(evidence.corrected(depths[-1], output))
        return depths[1:]
