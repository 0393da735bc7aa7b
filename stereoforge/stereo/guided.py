"""The structured-light paper's recipe (Xu et al., 2022): one matcher that serves with the projector on and off."""

import torch

from stereoforge.settings.structured_light import Guidance
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.supervised import Supervised
from stereoforge.synthesis.speckle import imitate_infrared
from stereoforge.tensors import Batch
from stereoforge.training.augment import chance


class Guided(Supervised):
    def __init__(self, matcher: Matcher, max_disparity: int, guidance: Guidance) -> None:
        super().__init__(matcher, max_disparity, guidance.hinted)
        self.speckled_share = guidance.speckled

    def forward(self, batch: Batch) -> dict[str, torch.Tensor]:
        right = batch["right"]
        return super().forward(
            batch | {"right": torch.where(chance(right, self.speckled_share), imitate_infrared(right), right)}
        )
