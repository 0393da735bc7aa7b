from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from stereoforge.settings.base import Name, Section, Share, Training


class Scratch(Section):
    """A small UNet from random weights, in pixel space."""

    widths: Annotated[list[Annotated[int, Field(gt=0, multiple_of=8)]], Field(min_length=2)]  # only the last attends
    patch: Literal[1, 2, 4] = 2  # pixels are folded patch × patch into channels, in place of a VAE
    noise_levels: Annotated[int, Field(ge=2)] = 4


class Pretrained(Section):
    """Stable Diffusion 1.x or 2.x. Each model is a hub name or a folder in diffusers' layout."""

    name: str
    vae: str | None = None  # null: the model's own
    image_encoder: str | None = None  # a pipeline with a CLIP `image_encoder`, for GenStereo; null: a learned token


class Diffusion(Section):
    """What both generators have in common. Exactly one of `scratch` and `pretrained` is set."""

    scratch: Scratch | None = None
    pretrained: Pretrained | None = None
    steps: PositiveInt  # of sampling

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.scratch is None) == (self.pretrained is None):
            raise ValueError("set exactly one of scratch and pretrained, and the other to null")
        if self.scratch and self.steps > self.scratch.noise_levels:
            raise ValueError("steps cannot exceed scratch.noise_levels")
        return self


class GenStereoShape(Diffusion):
    reference_unet: bool = True
    guidance: Annotated[float, Field(ge=1)] = 1.5


class GenStereoTraining(Section):
    data: Name
    model: GenStereoShape
    training: Training
    pixel_weight: NonNegativeFloat = 1.0
    guidance_dropout: Share = 0.1
    disparity_dropout: Share = 0.1


class DmsTraining(Section):
    data: Name
    model: Diffusion
    training: Training


class RightViews(Section):
    """Pairs made from single images."""

    data: Name
    count: PositiveInt


class ExtraViews(Section):
    """The ll, rr and centre views of unlabelled pairs."""

    data: Name
    count: PositiveInt
    max_disparity: PositiveInt  # of the matches that GenStereo is given in place of the truth
