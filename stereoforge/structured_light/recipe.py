"""The structured-light paper's training (Xu et al., 2022): one matcher that serves with the projector on and off."""

import torch
from torch import Tensor, nn

from stereoforge.backbones.backbone import Backbone
from stereoforge.settings.structured_light import Augmentation, Guidance
from stereoforge.stereo.hints import imperfect_hints, sample_hints
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.supervised import labelled_terms
from stereoforge.synthesis.speckle import imitate_infrared
from stereoforge.tensors import Batch
from stereoforge.training.augment import chance, grey, misalign, uniform
from stereoforge.training.losses import gaussian_blur


def vary(images: Tensor, settings: Augmentation) -> Tensor:
    """Brightness, contrast, saturation and blur, each on its own share of the images."""

    def amount(low: float, high: float) -> Tensor:
        return chance(images, settings.chance) * uniform(images, low, high)

    images = images * (1 + amount(-settings.brightness, settings.brightness))
    mean = grey(images).mean((2, 3), keepdim=True)
    images = images + (images - mean) * amount(-settings.contrast, settings.contrast)
    images = images + (images - grey(images)) * amount(-settings.saturation, settings.saturation)
    return torch.lerp(images, gaussian_blur(images, settings.blur, 3), amount(0, 1)).clamp(0, 1)


class Guided(nn.Module):
    def __init__(
        self, matcher: Matcher | Backbone, max_disparity: int, guidance: Guidance, augmentation: Augmentation
    ) -> None:
        super().__init__()
        self.matcher, self.max_disparity = matcher, max_disparity
        self.guidance, self.augmentation = guidance, augmentation

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        guidance, settings, truth = self.guidance, self.augmentation, batch["disparity"]
        left, right = vary(batch["left"], settings), vary(batch["right"], settings)
        right = misalign(right, chance(right, settings.chance) * settings.misalignment / 1.5)
        right = torch.where(chance(right, guidance.speckled), imitate_infrared(right, settings), right)
        if guidance.hint_rate is None:
            hints = imperfect_hints(truth, guidance.hinted)
        else:
            hints = sample_hints(truth, guidance.hint_rate * chance(truth, guidance.hinted))
        answer = self.matcher(left, right, self.max_disparity, hints if guidance.hinted else None)
        return labelled_terms(answer, truth, self.max_disparity)
