from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from stereoforge.settings.base import Section, Share, Size, Training


class Sources(Section):
    """One row of the ablation: which views join the real other one in the loss, and where they come from."""

    data: str  # filtered/CORPUS, prompted/CORPUS (the paper's generator) or matched/CORPUS (ours)
    views: list[Literal["ll", "rr", "centre"]] = []
    masked: bool = False  # ignore pixels that the current estimate calls occluded or out of frame
    distil: bool = False  # the control: learn the disparities that our generator was given, not its views

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.distil and (self.origin != "matched" or self.views):
            raise ValueError("distil takes no views, and only matched/CORPUS, whose disparity is not the truth")
        return self

    @property
    def origin(self) -> str:
        return self.data.partition("/")[0]

    @property
    def needs(self) -> list[str]:
        return ["right", *self.views] + ["disparity"] * self.distil


class MultiViewLoss(Section):
    photometric: PositiveFloat = 2.0
    belief: NonNegativeFloat = 0.4  # for the compact matcher and the reduced PSMNet
    neighbours: NonNegativeFloat = 0.0
    smoothness: NonNegativeFloat = 0.1
    edges: PositiveFloat = 1.0  # the higher, the fainter the image edges that excuse a depth edge
    ssim_share: Share = 0.85
    ssim_window: Literal[3, 11] = 11


class Encoder(Section):
    name: str  # a ResNet or a DINOv2 in transformers' layout, by hub name or folder
    frozen: bool = False

    @property
    def pretrained_models(self) -> dict[str, str | None]:
        return {"name": self.name}


class MonoShape(Section):
    widths: Annotated[list[PositiveInt], Field(min_length=5, max_length=5)]
    blocks: PositiveInt = 2
    encoder: Encoder | None = None  # null: a residual one, from random weights
    size: Size  # the height and width that every image is resized to
    max_disparity: Annotated[float, Field(gt=0, le=1)] = 0.3  # as a share of the width


class MonoLoss(Section):
    """The defaults are MonoDepth2's. Short runs learn far more with both switches the other way."""

    smoothness: NonNegativeFloat = 1e-3
    auto_mask: bool = True
    pyramid: bool = False  # judge coarse outputs on shrunken images, where a far-off estimate still feels a pull


class MonoTraining(Section):
    shape: MonoShape
    loss: MonoLoss
    training: Training
