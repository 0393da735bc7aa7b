from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from stereoforge.settings.base import Name, Section, Share, Training
from stereoforge.settings.stereo import BackboneTraining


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


class SassTraining(BackboneTraining):
    """The Baseline that every variant starts from."""

    repeated: list[Name] = []  # the settings that get `repeats` seeds; the others get one

    def on(self, setting: str) -> Self:
        return self if setting in self.repeated else self.model_copy(update={"repeats": 1})


class Variant(Section):
    """What a method adds to the Baseline."""

    restored: bool = False  # the restorer repairs the right view first
    features: Literal["encoder", "fcss", "sass"] | None = None  # encoder: DAUS
    feature_metric: NonNegativeFloat = 0.0
    ssim_share: Share = 0.15  # of the feature-metric loss
    contrastive: NonNegativeFloat = 0.0
    rounds: PositiveInt = 3  # of DAUS

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.features) != bool(self.feature_metric or self.contrastive):
            raise ValueError("features and a weight for feature_metric or contrastive go together")
        if self.contrastive and self.features == "encoder":
            raise ValueError("the contrastive loss trains a descriptor, so it needs the features fcss or sass")
        return self


class Descriptor(Section):
    patterns: PositiveInt = 16
    width: PositiveInt = 32  # of the offset generator
    reach: PositiveFloat = 2.0  # cells: the deviation of the offsets that all pixels start with
    freedom: PositiveFloat = 0.2  # cells: that of each pixel's own change to them, at the start
    gamma: PositiveFloat = 0.5
    tolerance: PositiveFloat = 3.0  # pixels of left-right disagreement up to which a match counts as true
    margin: PositiveFloat = 0.5


class DescriptorShape(Descriptor):
    channels: PositiveInt
    adaptive: bool


class RestorerShape(Section):
    widths: Annotated[list[PositiveInt], Field(min_length=2, max_length=5)]


class RestorerTraining(Section):
    shape: RestorerShape
    training: Training
