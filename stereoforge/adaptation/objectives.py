"""What a model learns from a user's footage. A batch's disparity is model-labelled, and inf where it failed a check."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.adaptation.teacher import SURE
from stereoforge.geometry import masks
from stereoforge.geometry.warp import backward_warp
from stereoforge.mono.network import MonoDepth, in_pixels
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.supervised import robust_error, supervised_terms
from stereoforge.tensors import Batch
from stereoforge.training.augment import camera_effects, colour_jitter, erase_patch
from stereoforge.training.losses import edge_aware_smoothness, masked_mean, photometric_error

PHOTOMETRIC, SMOOTHNESS = 10.0, 0.5


def _image_terms(disparity: Tensor, batch: Batch) -> dict[str, Tensor]:
    """What the pair itself says, which is how a student gets past its teacher."""
    error = photometric_error(batch["left"], backward_warp(batch["right"], disparity))
    roughness = edge_aware_smoothness(disparity, 10 * batch["left"]).clamp(max=2)  # a depth edge costs only so much
    return {
        "photometric": PHOTOMETRIC * masked_mean(error, masks.visible(disparity.detach())),
        "smoothness": SMOOTHNESS * roughness.mean(),
    }


class SelfTaught(nn.Module):
    """The matcher must reach from spoilt views the answers that it gave for clean ones."""

    def __init__(self, matcher: Matcher, max_disparity: int) -> None:
        super().__init__()
        self.matcher, self.max_disparity = matcher, max_disparity

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        left, right = camera_effects(batch["left"], batch["right"])
        match = self.matcher(left, erase_patch(right), self.max_disparity)
        # Judged only where it has labels, the confidence would learn to be high everywhere.
        doubt = F.binary_cross_entropy_with_logits(match.odds, torch.full_like(match.odds, SURE / 2), reduction="none")
        terms = supervised_terms(match, batch["disparity"]) | _image_terms(match.disparity, batch)
        return terms | {"doubt": 0.2 * (doubt * batch["disparity"].isinf()).mean()}


class TaughtByStereo(nn.Module):
    """A monocular network learns the matcher's answers from the left view alone."""

    def __init__(self, model: MonoDepth) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        left, labels = batch["left"], batch["disparity"]
        known = labels.isfinite()
        scales = [in_pixels(each, *left.shape[-2:]) for each in self.model(colour_jitter(left))]
        errors = [masked_mean(robust_error(each, torch.where(known, labels, 0.0)), known) for each in scales]
        return {"disparity": 2 * torch.stack(errors).mean()} | _image_terms(scales[0], batch)
