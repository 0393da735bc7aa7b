"""SSDNet's four losses."""

from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.sample import Sample
from stereoforge.settings.ssdnet import Refinement, SsdNetLosses
from stereoforge.tensors import Batch, as_tensor, inference
from stereoforge.training.augment import chance, colour_jitter, flipped, uniform, white_noise
from stereoforge.training.losses import gaussian_blur, masked_mean
from stereoforge.upsampling.defects import CLEAN, PATCH, DefectClassifier, corrupt
from stereoforge.upsampling.sphere import decomposition_loss, spherical_distance, wrapped_share
from stereoforge.upsampling.ssdnet import SsdNet, Upsampled, resample


def _vary(depth: Tensor, rgb: Tensor) -> list[Tensor]:
    """Mirror, turn disparity into something like distance, and soften and slip the guide as real cameras do."""
    rgb = torch.lerp(rgb, gaussian_blur(rgb, 1.0, 2), uniform(rgb, 0, 1))
    for axis in (-1, -2):
        slip = uniform(rgb, -0.7, 0.7)
        rgb = torch.lerp(rgb, torch.where(slip > 0, rgb.roll(1, axis), rgb.roll(-1, axis)), slip.abs())
    rgb = colour_jitter(rgb) + uniform(rgb, 0, 0.015) * white_noise(rgb)
    return flipped(torch.where(chance(depth, 0.3), -depth, depth), rgb)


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
        maps, rgb = _vary(torch.cat([batch[key] for key in ("depth", "coarse") if key in batch], 1), batch["left"])
        truth, size = maps[:, :1], tuple(side // self.model.settings.factor for side in maps.shape[-2:])
        result = self.model(maps[:, 1:] if "coarse" in batch else resample(truth, size), rgb)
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
            # Epochs are counted back from the end, so that even a short run closes with refinement.
            due = batch["epochs_left"] % (self.weights.every or self.refinement.every) == 0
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


def wrapping(model: SsdNet, sample: Sample) -> dict[str, float]:
    """For the training history: how many of a sample's features wrap around the sphere."""
    assert sample.depth is not None
    with inference(model) as device:
        depth, rgb = (as_tensor(each[:PATCH, :PATCH], device) for each in (sample.depth, sample.left))
        result = model(resample(depth, (PATCH // model.settings.factor,) * 2), rgb)
    return {"wrapped_share": wrapped_share(result.depth_stages + result.rgb_stages)}
