"""The Baseline, and the three methods that add a loss on features to it."""

import copy
import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.backbones.backbone import Backbone
from stereoforge.geometry import masks
from stereoforge.geometry.warp import backward_warp
from stereoforge.settings.dms import MultiViewLoss
from stereoforge.settings.sass import Degradation, Descriptor, DescriptorShape, Variant
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.multiview import label_free_terms
from stereoforge.stereo.refinement import STRIDE
from stereoforge.synthesis.degrade import degrade
from stereoforge.tensors import Batch
from stereoforge.training.losses import masked_mean, photometric_error
from stereoforge.unequal.descriptor import SelfSimilarity
from stereoforge.unequal.gaps import distance
from stereoforge.unequal.restorer import Restorer


def _cells(disparity: Tensor) -> Tensor:
    return F.avg_pool2d(disparity, STRIDE) / STRIDE


def _mostly(mask: Tensor) -> Tensor:
    return F.avg_pool2d(mask.float(), STRIDE) > 0.5


def feature_error(features: Tensor, disparity: Tensor, ssim_share: float) -> Tensor:
    """The feature-metric loss. It reaches the disparity alone: constant features would make it zero."""
    own, other = features.detach().chunk(2)
    error = photometric_error(own, backward_warp(other, _cells(disparity)), ssim_share)
    return masked_mean(error, _mostly(masks.visible(disparity.detach())))


def contrast(described: Tensor, raw: Tensor, disparity: Tensor, from_right: Tensor, settings: Descriptor) -> Tensor:
    """The contrastive loss. It stresses true matches whose raw features differ, and false ones whose features agree."""
    cells, true = _cells(disparity.detach()), _mostly(masks.consistent(disparity, from_right, settings.tolerance))
    (own, other), (raw_own, raw_other) = described.chunk(2), raw.detach().float().chunk(2)
    cosine = F.cosine_similarity(raw_own, backward_warp(raw_other, cells)).unsqueeze(1)
    gap = distance(F.normalize(own), F.normalize(backward_warp(other, cells)))
    pull = masked_mean((1 - cosine) / 2 * gap, true)
    return pull + masked_mean((1 + cosine) / 2 * F.relu(settings.margin - gap), ~true & ~masks.out_of_frame(cells))


class Daus(nn.Module):
    """Chen et al., 2022: the network's own encoder gives the features, and is frozen afresh for each round."""

    def __init__(self, matcher: Matcher | Backbone, variant: Variant, steps: int) -> None:
        super().__init__()
        self.variant, self.round = variant, math.ceil(steps / variant.rounds)
        self.frozen = copy.deepcopy(matcher).requires_grad_(False)
        self.steps = 0

    def get_extra_state(self) -> int:
        """A checkpoint holds it, so that a resumed run keeps its round."""
        return self.steps

    def set_extra_state(self, state: int) -> None:
        self.steps = state

    def forward(self, matcher: Matcher | Backbone, views: Batch, disparity: Tensor, _: Tensor) -> dict[str, Tensor]:
        if not self.steps % self.round:
            self.frozen.load_state_dict(matcher.state_dict())
        self.steps += 1
        features = F.normalize(self.frozen.eval().features(torch.cat(list(views.values()))).float())
        weight, ssim_share = self.variant.feature_metric, self.variant.ssim_share
        return {"feature_metric": weight * feature_error(features, disparity, ssim_share)}


class Sass(nn.Module):
    """SASS, or FCSS if the descriptor's pairs are the same at every pixel."""

    def __init__(self, matcher: Matcher | Backbone, variant: Variant, settings: Descriptor, max_disparity: int) -> None:
        super().__init__()
        self.variant, self.max_disparity = variant, max_disparity
        with torch.no_grad():
            channels = matcher.eval().features(next(matcher.parameters()).new_zeros(1, 3, 64, 64)).shape[1]
        shape = DescriptorShape(**dict(settings), channels=channels, adaptive=variant.features == "sass")
        self.describe = SelfSimilarity(shape)

    def forward(self, matcher: Matcher | Backbone, views: Batch, disparity: Tensor, raw: Tensor) -> dict[str, Tensor]:
        described, variant = self.describe(raw), self.variant
        with torch.no_grad():
            mirrored = matcher(views["right"].flip(-1), views["left"].flip(-1), self.max_disparity).disparity
        contrastive = contrast(described, raw, disparity, mirrored.flip(-1), self.describe.settings)
        return {
            "feature_metric": variant.feature_metric * feature_error(described, disparity, variant.ssim_share),
            "contrastive": variant.contrastive * contrastive,
        }


class Degraded(nn.Module):
    """The right view is degraded afresh at every step, and the clean one never reaches the network or a loss."""

    def __init__(
        self,
        matcher: Matcher | Backbone,
        max_disparity: int,
        degradation: Degradation,
        loss: MultiViewLoss,
        addition: Daus | Sass | None = None,
        restorer: Restorer | None = None,
    ) -> None:
        super().__init__()
        self.matcher, self.max_disparity, self.degradation, self.loss = matcher, max_disparity, degradation, loss
        self.addition, self.restorer = addition, restorer and restorer.requires_grad_(False)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        right = degrade(batch["right"], self.degradation)
        views = {"left": batch["left"], "right": self.restorer.eval()(right).clamp(0, 1) if self.restorer else right}
        answer = self.matcher(views["left"], views["right"], self.max_disparity)
        terms = label_free_terms(answer, views, self.loss, masked=True)
        return terms | self.addition(self.matcher, views, answer.disparity, answer.features) if self.addition else terms
