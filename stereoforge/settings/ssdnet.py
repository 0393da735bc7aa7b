from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from stereoforge.settings.base import Name, Section, Training

Factor = Literal[4, 8, 16]


class SsdNetShape(Section):
    width: Annotated[int, Field(ge=8, multiple_of=8)] = 64
    heads: PositiveInt = 4
    blocks: PositiveInt = 6  # in each encoder and each decoder
    patch: Literal[1, 2, 4] = 1  # pixels folded patch × patch into channels; 1 is the paper's
    local_contrast: bool = False  # our addition: normalise depth by its local contrast, not by its range

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self


class SsdNetModel(SsdNetShape):
    factor: Factor


class SsdNetLosses(Section):
    """One variant's loss weights, beside 1 for the depth itself."""

    rgb: NonNegativeFloat = 1e-2
    decomposition: NonNegativeFloat = 1e-3
    contrast: NonNegativeFloat = 1e-2
    every: PositiveInt | None = None  # in place of the refinement's own, to compare intervals in one run


class Refinement(Section):
    """Spherical contrast refinement, and the defect classifier that it needs."""

    every: PositiveInt = 10  # epochs; the paper's M
    negatives: PositiveInt = 4


class ClassifierShape(Section):
    widths: Annotated[list[PositiveInt], Field(min_length=1, max_length=5)]
    blocks: PositiveInt = 1


class ClassifierTraining(Section):
    data: Name
    shape: ClassifierShape
    training: Training


class SsdNetTraining(Section):
    data: Name
    shape: SsdNetShape
    refinement: Refinement = Refinement()
    training: Training
