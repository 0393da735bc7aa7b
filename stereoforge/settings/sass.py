from typing import Literal, Self

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from stereoforge.settings.base import Section, Share


class Degradation(Section):
    """`level` is the factor, the deviation (of noise on [0, 1], of blur in pixels) or the Poisson variance at white."""

    kind: Literal["resolution", "noise", "blur", "poisson"]
    level: PositiveFloat

    @model_validator(mode="after")
    def _check(self) -> Self:
        low, high = {"resolution": (1, 32), "blur": (0, 16)}.get(self.kind, (0, 1))
        if not low <= self.level <= high:
            raise ValueError(f"the level of {self.kind} must be from {low} to {high}")
        return self


class SassLosses(Section):
    """One variant's loss weights. With the last two at zero it is the paper's Baseline."""

    photometric: NonNegativeFloat = 1.0
    belief: NonNegativeFloat = 1.0
    smoothness: NonNegativeFloat = 5.0
    feature_metric: NonNegativeFloat = 0.0
    contrastive: NonNegativeFloat = 0.0


class Descriptor(Section):
    patterns: PositiveInt = 16
    width: PositiveInt = 64  # of the offset generator
    gamma: PositiveFloat = 0.5
    ssim_share: Share = 0.15
    tolerance: PositiveFloat = 3.0  # pixels of left-right disagreement up to which a match counts as true
    margin: PositiveFloat = 0.5
