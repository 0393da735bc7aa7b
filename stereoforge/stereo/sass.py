"""SASS (Song et al., 2023): label-free training when the right view is degraded, through self-similarity."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.geometry import masks
from stereoforge.geometry.warp import backward_warp
from stereoforge.layers import conv
from stereoforge.settings.sass import Degradation, Descriptor, SassLosses
from stereoforge.stereo.matcher import Match, Matcher
from stereoforge.stereo.refinement import STRIDE
from stereoforge.synthesis.degrade import degrade
from stereoforge.tensors import Batch
from stereoforge.training.losses import edge_aware_smoothness, masked_mean, photometric_error


def distance(a: Tensor, b: Tensor) -> Tensor:
    """Euclidean, along channels, with a finite gradient at zero."""
    return ((a - b).square().sum(1, keepdim=True) + 1e-8).sqrt()


def expected_error(match: Match, left: Tensor, right: Tensor) -> Tensor:
    """The photometric error of every candidate at quarter size, over 3×3 cells, averaged under the matcher's belief."""
    probability, cells = match.log_probability.exp(), match.log_probability.shape[1]
    with torch.no_grad():
        left, right = (F.avg_pool2d(view, STRIDE).repeat_interleave(cells, 0) for view in (left, right))
        disparities = (torch.arange(len(left), device=left.device) % cells).view(-1, 1, 1, 1).expand_as(left[:, :1])
        errors = photometric_error(left, backward_warp(right, disparities)).view(probability.shape)
    return (probability * F.avg_pool2d(errors, 3, 1, 1, count_include_pad=False)).sum(1).mean()


class SelfSimilarity(nn.Module):
    """Describes a pixel by how alike pairs of points near it are. Where those points lie is predicted per pixel."""

    def __init__(self, channels: int, settings: Descriptor) -> None:
        super().__init__()
        self.settings = settings
        width = settings.width
        self.offsets = nn.Sequential(
            conv(channels, width), conv(width, width), conv(width, 4 * settings.patterns, activate=False)
        )

    def forward(self, features: Tensor) -> Tensor:
        """B×patterns×H×W, in (0, 1]."""
        batch, _, height, width = features.shape
        offsets = self.offsets(features).float().unflatten(1, (-1, 2)).permute(0, 1, 3, 4, 2)  # in cells, x then y
        rows, columns = (torch.arange(extent, device=features.device) for extent in (height, width))
        cells = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1)
        grid = (2 * (cells + offsets) + 1) / offsets.new_tensor([width, height]) - 1
        unit = F.normalize(features.float())
        first, second = F.grid_sample(unit, grid.flatten(1, 2), padding_mode="border", align_corners=False).chunk(2, 2)
        similarity = torch.exp(-distance(first, second) / self.settings.gamma).view(batch, -1, height, width)
        return F.max_pool2d(F.pad(similarity, (0, 1, 0, 1)), 2, stride=1)


class Sass(nn.Module):
    """The right view is degraded afresh at every step, and the clean one never reaches the network or a loss."""

    def __init__(
        self,
        matcher: Matcher,
        max_disparity: int,
        degradation: Degradation,
        weights: SassLosses,
        descriptor: Descriptor,
    ) -> None:
        super().__init__()
        self.matcher, self.max_disparity, self.degradation, self.weights = matcher, max_disparity, degradation, weights
        self.settings = descriptor
        if weights.feature_metric or weights.contrastive:
            self.describe = SelfSimilarity(matcher.settings.width, descriptor)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        left, right = batch["left"], degrade(batch["right"], self.degradation)
        match, weights = self.matcher(left, right, self.max_disparity), self.weights
        disparity = match.disparity
        error = photometric_error(left, backward_warp(right, disparity), self.settings.ssim_share)
        terms = {
            "photometric": weights.photometric * masked_mean(error, masks.visible(disparity.detach())),
            "belief": weights.belief * expected_error(match, left, right),
            # As a share of the width, like the paper's output; in pixels this weight would flatten the map.
            "smoothness": weights.smoothness * edge_aware_smoothness(disparity / left.shape[-1], left).mean(),
        }
        return terms | self._descriptor_terms(match, left, right) if hasattr(self, "describe") else terms

    def _descriptor_terms(self, match: Match, left: Tensor, right: Tensor) -> dict[str, Tensor]:
        """One term trains the disparity, the other the descriptor; trained on both, a constant descriptor would win."""
        cells = F.avg_pool2d(match.disparity, STRIDE) / STRIDE
        fixed, in_frame = cells.detach(), ~masks.out_of_frame(cells.detach())
        own, other = self.describe(match.features).chunk(2)
        feature_error = photometric_error(own.detach(), backward_warp(other.detach(), cells), self.settings.ssim_share)

        with torch.no_grad():
            from_right = self.matcher(right.flip(-1), left.flip(-1), self.max_disparity).disparity.flip(-1)
            agreed = masks.consistent(match.disparity, from_right, self.settings.tolerance)
            true = F.avg_pool2d(agreed.float(), STRIDE) > 0.5
            raw_left, raw_right = match.features.float().chunk(2)
            cosine = F.cosine_similarity(raw_left, backward_warp(raw_right, fixed)).unsqueeze(1)
        gap = distance(F.normalize(own), F.normalize(backward_warp(other, fixed)))
        pull = masked_mean((1 - cosine) / 2 * gap, true)
        push = masked_mean((1 + cosine) / 2 * F.relu(self.settings.margin - gap), in_frame & ~true)
        return {
            "feature_metric": self.weights.feature_metric * masked_mean(feature_error, in_frame),
            "contrastive": self.weights.contrastive * (pull + push),
        }
