from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from stereoforge.settings.base import Section, Size, Training


class Sources(Section):
    """One row of the ablation: which views join the real other one in the loss, and where they come from."""

    data: str  # a folder under data/
    views: list[Literal["ll", "rr", "centre"]] = []
    masked: bool = False  # ignore pixels that the current estimate calls occluded or out of frame


class MultiViewLoss(Section):
    photometric: PositiveFloat = 2.0
    belief: NonNegativeFloat = 4.0
    smoothness: NonNegativeFloat = 0.1
    ssim_window: Literal[3, 11] = 11


class MonoShape(Section):
    widths: Annotated[list[PositiveInt], Field(min_length=5, max_length=5)]
    blocks: PositiveInt = 2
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
