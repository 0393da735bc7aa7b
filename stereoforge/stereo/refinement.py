"""Refining a quarter-size disparity against the evidence around it, and enlarging it along image edges."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.layers import DilatedConv, zeroed
from stereoforge.stereo.volume import read_around

STRIDE = 4
RADIUS = 3
REACH = 2  # how many cells away lie the neighbours whose disparity a pixel may take over


def neighbours(disparity: Tensor, reach: int) -> Tensor:
    """The 3×3 neighbours, `reach` apart, as nine channels; the pixel itself is channel 4."""
    height, width = disparity.shape[-2:]
    padded = F.pad(disparity, (reach,) * 4, "replicate")[:, 0]
    offsets = (0, reach, 2 * reach)
    return torch.stack([padded[:, y : y + height, x : x + width] for y in offsets for x in offsets], -1).movedim(-1, 1)


def squash(differences: Tensor) -> Tensor:
    """Keep fractions of a pixel legible without letting depth edges swamp the layer."""
    size = differences.abs()
    return (size + (size * size + 1).sqrt()).log() * differences.sign()  # asinh, whose own kernel is ten times slower


def hint_evidence(hints: Tensor, disparity: Tensor) -> Tensor:
    """For each of a cell's 16 pixels: whether it has a hint, and how far that lies from the cell's disparity."""
    known = hints.isfinite()
    return torch.cat([known.float(), squash(torch.where(known, hints - STRIDE * disparity, 0.0))], 1)


class Update(nn.Module):
    """One round: look at the scores around the estimate, borrow from a neighbour if that fits better, then nudge."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.evidence = nn.Conv2d(2 * (2 * RADIUS + 1) + 18, width, 1)
        self.hinted = nn.Conv2d(2 * STRIDE**2, width, 1, bias=False)
        self.near = nn.Conv2d(width, width, 3, padding=1)
        self.far = nn.Sequential(
            nn.Conv2d(width, width, 3, 2, 1),
            nn.ReLU(inplace=True),
            DilatedConv(width, 2),
            nn.ReLU(inplace=True),
            DilatedConv(width, 4),
            nn.Upsample(scale_factor=2),
        )
        self.state = nn.Conv2d(width, width, 3, padding=1)
        self.head = zeroed(nn.Conv2d(width, 10, 3, padding=1))
        self.register_buffer("stay", 6 * torch.eye(9)[4].view(1, 9, 1, 1), persistent=False)

    def forward(
        self, state: Tensor, disparity: Tensor, similarity: Tensor, probability: Tensor, hints: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        candidates = neighbours(disparity, REACH)
        centre, others = disparity.detach(), candidates.detach()
        evidence = [
            read_around(similarity, centre, RADIUS),
            read_around(probability, centre, RADIUS),
            squash(STRIDE * (others - centre)),
            similarity.gather(1, others.round().long().clamp(0, similarity.shape[1] - 1)),
        ]
        x = self.evidence(torch.cat(evidence, 1).contiguous(memory_format=torch.channels_last)).add_(state)
        if hints is not None:
            x = x + self.hinted(hint_evidence(hints, centre))
        x = self.near(x.relu_()).relu_()
        state = self.state((x + self.far(x)).relu_()).add_(state)
        choice, nudge = self.head(F.relu(state)).float().split([9, 1], 1)
        return state, ((choice + self.stay).softmax(1) * candidates).sum(1, keepdim=True) + nudge / STRIDE


class Enlarge(nn.Module):
    """Each full-size pixel blends the 3×3 cells around it and adds a correction; it also rates the result."""

    def __init__(self, width: int, detail: int) -> None:
        super().__init__()
        self.gather = nn.Conv2d(width + detail + 9, width, 1)
        self.hinted = nn.Conv2d(2 * STRIDE**2, width, 1, bias=False)
        self.body = nn.Sequential(
            nn.ReLU(inplace=True), nn.Conv2d(width, 2 * width, 3, padding=1), nn.ReLU(inplace=True)
        )
        self.head = zeroed(nn.Conv2d(2 * width, 11 * STRIDE**2, 1))
        # The blend starts out bilinear.
        pixels = (torch.arange(STRIDE) + 0.5) / STRIDE - 0.5
        taps = (1 - (torch.arange(-1, 2)[:, None] - pixels).abs()).clamp(min=0.02)
        bilinear = torch.einsum("ai,bj->abij", taps, taps).reshape(9, STRIDE**2, 1, 1)
        self.register_buffer("bilinear", bilinear.log(), persistent=False)

    def forward(
        self, state: Tensor, detail: list[Tensor], disparity: Tensor, hints: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """The disparity in pixels, and the log-odds that it is right."""
        around = STRIDE * neighbours(disparity, 1)
        centre = around[:, 4:5]
        relief = around - centre
        x = self.gather(torch.cat([state, *detail, squash(relief.detach()).to(state.dtype)], 1))
        if hints is not None:
            x = x + self.hinted(hint_evidence(hints, disparity.detach()))
        outputs = self.head(self.body(x)).contiguous().unflatten(1, (11, STRIDE**2))
        weights, correction, odds = outputs.split([9, 1, 1], 1)
        # Blending differences from the centre lets the large tensors stay in the network's own precision.
        weights = (weights + self.bilinear.to(weights.dtype)).softmax(1)
        change = (weights * relief.to(weights.dtype).contiguous().unsqueeze(2)).sum(1) + correction[:, 0]
        return F.pixel_shuffle(centre + change, STRIDE), F.pixel_shuffle(odds[:, 0].float(), STRIDE)
