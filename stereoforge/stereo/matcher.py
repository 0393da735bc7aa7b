"""The compact matcher: our own network, designed for accuracy per CPU second."""

from dataclasses import dataclass
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.layers import UNet
from stereoforge.sample import Image, Map
from stereoforge.settings.matcher import MatcherShape
from stereoforge.stereo.aggregation import Hourglass
from stereoforge.stereo.refinement import STRIDE, Enlarge, Update
from stereoforge.stereo.volume import correlate, modulate, peak
from stereoforge.tensors import as_map, as_tensor, inference, pad_to_multiple

MULTIPLE = 32  # the coarsest level's stride, to which size and search range are rounded up
# With less, the coarsest volume is under three cells deep, and there oneDNN's bfloat16 weight gradients are garbage.
MIN_RANGE = 96
GROUPS = 8
HINT_GAIN = 10.0


@dataclass(frozen=True)
class Match:
    """What the matcher makes of a batch of pairs. The quarter-size fields cover the padded frame."""

    disparity: Tensor  # B×1×H×W, pixels
    odds: Tensor  # B×1×H×W, the log-odds that `disparity` is within a pixel
    log_probability: Tensor  # B×D×H/4×W/4, over disparities 4 px apart
    drafts: list[Tensor]  # B×1×H/4×W/4 in pixels, after each round of refinement
    features: Tensor  # 2B×C×H/4×W/4, the left images' and then the right images'


def rounded_range(max_disparity: int) -> int:
    return -(-max(max_disparity, MIN_RANGE) // MULTIPLE) * MULTIPLE


def standardise(images: Tensor) -> Tensor:
    """Remove each image's own exposure and white balance."""
    centred = images - images.mean((2, 3), keepdim=True)
    return centred * torch.rsqrt(centred.square().mean((1, 2, 3), keepdim=True) + 1e-4)


class Matcher(nn.Module):
    """Correlation, a 3-D hourglass and a few rounds of refinement. No weight depends on the search range."""

    def __init__(self, settings: MatcherShape) -> None:
        super().__init__()
        self.settings = settings
        self.keeps_statistics = False  # set for fine-tuning, whose small batches would spoil batch norm's
        width, hidden = settings.width, settings.width * 3 // 2
        widths = [width // 2, width, 2 * width, 3 * width, 4 * width]
        self.encoder = UNet(3, widths, finest=1)
        self.describe = nn.Conv2d(widths[1], widths[1], 3, padding=1)
        self.describe_coarse = nn.Conv2d(widths[2], widths[2], 1)
        self.hourglass = Hourglass(GROUPS, width // 2, widths[2:])
        self.sharpness = nn.Parameter(torch.tensor(1.0))
        self.context = nn.Conv2d(widths[1], hidden, 3, padding=1)
        self.updates = nn.ModuleList(Update(hidden) for _ in range(settings.updates))
        self.enlarge = Enlarge(hidden, detail=4 * widths[0] + 3 * STRIDE**2)

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.keeps_statistics)

    def features(self, images: Tensor) -> Tensor:
        """Those of a `Match`, for images whose sides need no padding."""
        return self.describe(self.encoder(standardise(images))[1])

    def forward(self, left: Tensor, right: Tensor, max_disparity: int, hints: Tensor | None = None) -> Match:
        """Images are B×3×H×W in [0, 1]; `hints` is B×1×H×W in pixels, inf where there is none."""
        batch, _, height, width = left.shape
        cells = rounded_range(max_disparity) // STRIDE
        images = pad_to_multiple(standardise(torch.cat([left, right])), MULTIPLE)
        images = images.contiguous(memory_format=torch.channels_last)
        levels = self.encoder(images)
        guides = [level[:batch] for level in levels]

        features = self.describe(levels[1])
        similarity = correlate(features[:batch], features[batch:], cells)[:, 0].contiguous()
        coarse_features = self.describe_coarse(levels[2])
        coarse = correlate(coarse_features[:batch], coarse_features[batch:], cells // 2, GROUPS)
        guided = similarity
        if hints is not None:
            hints = F.pixel_unshuffle(pad_to_multiple(hints, MULTIPLE, torch.inf), STRIDE)
            # Scores are mapped to [0, 1] first: a peak would push a negative one the wrong way.
            guided = 2 * modulate((similarity + 1) / 2, hints.amin(1, keepdim=True) / STRIDE, HINT_GAIN) - 1
            guided = guided.clamp(max=1) + F.relu(guided - 1) / HINT_GAIN  # keeps the hourglass's inputs near ±1

        # The scores enter the belief directly, so that even an untrained network is a block matcher.
        logits = 10 * self.sharpness * guided + 4 * self.hourglass(guided, coarse, guides[2:]).float()
        log_probability = logits.log_softmax(1)
        probability = log_probability.exp()

        state, disparity, drafts = self.context(guides[1]), peak(probability), []
        for update in self.updates:
            state, disparity = update(state, disparity, similarity, probability, hints)
            drafts.append(STRIDE * disparity)
        detail = [F.pixel_unshuffle(guides[0], 2), F.pixel_unshuffle(images[:batch].to(state.dtype), STRIDE)]
        full, odds = self.enlarge(state, detail, disparity, hints)
        return Match(full[..., :height, :width], odds[..., :height, :width], log_probability, drafts, features)

    def match(self, left: Image, right: Image, max_disparity: int, hints: Map | None = None) -> tuple[Map, Map]:
        """One pass over a pair: the disparity, and the chance that it is within a pixel."""
        with inference(self) as device:
            sparse = None if hints is None else as_tensor(hints, device)
            match = self(as_tensor(left, device), as_tensor(right, device), max_disparity, sparse)
        return as_map(match.disparity.clamp(min=0)), as_map(match.odds.sigmoid())

    def predict(self, left: Image, right: Image, max_disparity: int, hints: Map | None = None) -> Map:
        return self.match(left, right, max_disparity, hints)[0]
