"""RAFT-Stereo (Lipson et al., 2021): recurrent units at three sizes step through a pyramid of row correlations."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.backbones.common import Block, Outputs, in_cells, resized, stage
from stereoforge.geometry.warp import landing_columns, sample_rows
from stereoforge.stereo.refinement import STRIDE, neighbours
from stereoforge.stereo.volume import modulate
from stereoforge.tensors import full_precision

PYRAMID, RADIUS = 4, 4


def _layer(inputs: int, outputs: int, size: int = 3) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, padding=size // 2)


def _encoder(width: int) -> nn.Sequential:
    """To a quarter of the size and twice the `width`."""
    widths = width, width * 3 // 2, 2 * width
    first = _layer(3, width, 7), nn.BatchNorm2d(width), nn.ReLU(inplace=True)
    return nn.Sequential(*first, stage(width, width, 2), stage(*widths[:2], 2, 2), stage(*widths[1:], 2, 2))


class Gru(nn.Module):
    def __init__(self, width: int, inputs: int) -> None:
        super().__init__()
        self.gates, self.candidate = _layer(width + inputs, 2 * width), _layer(width + inputs, width)

    def forward(self, state: Tensor, context: Tensor, inputs: list[Tensor]) -> Tensor:
        for_gates, for_candidate = context.split(2 * state.shape[1], 1)
        update, reset = self.gates(torch.cat([state, *inputs], 1)).add_(for_gates).sigmoid_().chunk(2, 1)
        candidate = self.candidate(torch.cat([reset * state, *inputs], 1)).add_(for_candidate).tanh_()
        return torch.lerp(state, candidate, update)


def row_correlation(features: Tensor, cosine: bool = False) -> Tensor:
    """B×H×W×W' from both views' features. A `cosine` is mapped to [0, 1], so that a hint can only raise its match."""
    own, other = (F.normalize(features.float()) if cosine else features.float()).chunk(2)
    with full_precision(own):
        pairs = own.permute(0, 2, 3, 1) @ other.transpose(1, 2)
    return (pairs + 1) / 2 if cosine else pairs / own.shape[1] ** 0.5


def correlation_pyramid(pairs: Tensor) -> list[Tensor]:
    """With the right view's axis halved at each level, and a zero at both of its ends."""
    return [F.pad(F.avg_pool2d(pairs, (1, 2**level)), (1, 1)) for level in range(PYRAMID)]


def look_up(pyramid: list[Tensor], disparity: Tensor) -> Tensor:
    match = landing_columns(disparity)[:, 0, ..., None]
    around = torch.arange(-RADIUS, RADIUS + 1, device=match.device)
    reads = [sample_rows(pairs, (match + 0.5) / 2**level + 0.5 + around) for level, pairs in enumerate(pyramid)]
    return torch.cat(reads, -1).movedim(-1, 1)


class RaftStereo(nn.Module):
    SIZES = {"paper": {}, "small": {"width": 16, "levels": 2, "updates": 4, "test_updates": 6}}

    def __init__(
        self,
        width: int = 64,
        levels: int = 3,
        updates: int = 12,
        test_updates: int = 20,
        cosine: bool = False,
        gain: float = 10.0,
        spread: float = 1.0,
    ) -> None:
        super().__init__()
        self.cosine, self.peak = cosine, (gain, spread)
        self.updates, self.test_updates, hidden = updates, test_updates, 2 * width
        self.describe = nn.Sequential(_encoder(width), _layer(hidden, 2 * hidden, 1))
        self.context = nn.ModuleList([_encoder(width), *(stage(hidden, hidden, 2, 2) for _ in range(levels - 1))])
        self.starts = nn.ModuleList(
            nn.Sequential(Block(hidden, hidden), _layer(hidden, 2 * hidden)) for _ in range(levels)
        )
        self.biases = nn.ModuleList(_layer(hidden, 3 * hidden) for _ in range(levels))
        self.grus = nn.ModuleList(Gru(hidden, hidden * (1 if level == levels - 1 else 2)) for level in range(levels))
        self.read_pairs, self.read_estimate = (
            nn.Sequential(
                _layer(inputs, width, size), nn.ReLU(inplace=True), _layer(width, width), nn.ReLU(inplace=True)
            )
            for inputs, size in ((PYRAMID * (2 * RADIUS + 1), 1), (1, 7))
        )
        self.motion = nn.Sequential(_layer(hidden, hidden - 1), nn.ReLU(inplace=True))
        self.step, self.blend = (
            nn.Sequential(_layer(hidden, 2 * hidden), nn.ReLU(inplace=True), _layer(2 * hidden, outputs, size))
            for outputs, size in ((1, 3), (9 * STRIDE**2, 1))
        )

    def forward(self, left: Tensor, right: Tensor, max_disparity: int, hints: Tensor | None = None) -> Outputs:
        """The whole row is searched, whatever `max_disparity` is."""
        pairs = row_correlation(self.describe(2 * torch.cat([left, right]) - 1), self.cosine)
        if hints is not None:
            pairs = modulate(pairs.movedim(-1, 1), landing_columns(in_cells(hints)), *self.peak).movedim(1, -1)
        pyramid, x, states, contexts = correlation_pyramid(pairs), 2 * left - 1, [], []
        for encode, start, bias in zip(self.context, self.starts, self.biases, strict=True):
            state, context = start(x := encode(x)).chunk(2, 1)
            states.append(state.tanh())
            contexts.append(bias(F.relu(context)))

        rounds = self.updates if self.training else self.test_updates
        disparity, disparities = torch.zeros_like(states[0][:, :1], dtype=torch.float32), []
        for done in range(1, rounds + 1):
            disparity = disparity.detach()
            motion = torch.cat([self.read_pairs(look_up(pyramid, disparity)), self.read_estimate(disparity)], 1)
            motion = torch.cat([self.motion(motion), disparity.to(motion.dtype)], 1)
            for level in reversed(range(len(states))):
                finer = F.avg_pool2d(states[level - 1], 3, 2, 1) if level else motion
                coarser = [resized(state, finer) for state in states[level + 1 : level + 2]]
                states[level] = self.grus[level](states[level], contexts[level], [finer, *coarser])
            disparity = disparity + self.step(states[0])
            if self.training or done == rounds:
                weights = (self.blend(states[0]).float() / 4).unflatten(1, (9, -1)).softmax(1)
                blended = (weights * neighbours(STRIDE * disparity, 1)[:, :, None]).sum(1)
                disparities.append(F.pixel_shuffle(blended, STRIDE))
        decay = 0.9 ** (15 / max(rounds - 1, 1))
        return Outputs(disparities, [decay**later for later in reversed(range(len(disparities)))])
