"""SSDNet's four losses."""

from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.settings.ssdnet import Refinement, SsdNetLosses
from stereoforge.tensors import Batch
from stereoforge.training.augment import chance, colour_jitter, uniform
from stereoforge.training.losses import gaussian_blur, masked_mean
from stereoforge.upsampling.defects import CLEAN, PATCH, DefectClassifier, corrupt
from stereoforge.upsampling.sphere import decomposition_loss, spherical_distance
from stereoforge.upsampling.ssdnet import SsdNet, Upsampled, resample


def _vary(depth: Tensor, rgb: Tensor) -> tuple[Tensor, Tensor]:
    """Mirror, turn disparity into something like distance, and soften and slip the guide as real cameras do."""
    axes = [axis for axis in (-1, -2) if torch.rand(()) < 0.5]
    rgb = torch.lerp(rgb, gaussian_blur(rgb, 1.0, 2), uniform(rgb, 0, 1))
    for axis in (-1, -2):
        slip = uniform(rgb, -0.7, 0.7)
        rgb = torch.lerp(rgb, torch.where(slip > 0, rgb.roll(1, axis), rgb.roll(-1, axis)), slip.abs())
    rgb = colour_jitter(rgb) + uniform(rgb, 0, 0.015) * torch.randn_like(rgb)
    return torch.where(chance(depth, 0.3), -depth, depth).flip(axes), rgb.flip(axes)


class SsdNetObjective(nn.Module):
    def __init__(
        self, model: SsdNet, classifier: DefectClassifier, weights: SsdNetLosses, refinement: Refinement
    ) -> None:
        super().__init__()
        self.model, self.weights, self.refinement = model, weights, refinement
        self.classifier = classifier.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.classifier.eval()
        return self

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        truth, rgb = _vary(batch["depth"], batch["left"])
        result = self.model(
            resample(truth, tuple(side // self.model.settings.factor for side in truth.shape[-2:])), rgb
        )
        error = (result.depth - truth) / result.normalised.scale
        terms = {"depth": error.square().mean()}
        if self.weights.rgb:
            terms["rgb"] = self.weights.rgb * F.mse_loss(
                self.model.decode_rgb(result.rgb_stages[-1]).float() + 0.45, rgb
            )
        if self.weights.decomposition:
            terms["decomposition"] = self.weights.decomposition * decomposition_loss(
                result.depth_stages, result.rgb_stages
            )
        if self.weights.contrast:
            due = torch.rand(()) < 1 / self.refinement.every
            terms["contrast"] = (
                self.weights.contrast * self._contrast(result, truth, rgb) if due else truth.new_zeros(())
            )
        return terms

    def _contrast(self, result: Upsampled, truth: Tensor, rgb: Tensor) -> Tensor:
        """Move each defective patch's features towards the truth's, and away from other patches with its defect."""
        normalised, lowest = result.normalised, truth.amin((2, 3), keepdim=True)
        window = (..., slice(PATCH), slice(PATCH))

        def describe(depth: Tensor) -> Tensor:
            return self.model.encode_depth(normalised(depth)[window])[-1]

        anchor = describe(result.depth)
        with torch.no_grad():
            defects = self.classifier(((result.depth - lowest) / normalised.span)[window]).argmax(1)
            positive = describe(truth)
            negatives = [
                describe(lowest + normalised.span * corrupt((truth - lowest) / normalised.span, rgb, defects))
                for _ in range(self.refinement.negatives)
            ]
        apart = torch.stack([spherical_distance(anchor, negative) for negative in negatives]).sum(0)
        return masked_mean(spherical_distance(anchor, positive) / (apart + 1e-6), defects != CLEAN)
