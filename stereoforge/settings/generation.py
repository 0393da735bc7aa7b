from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from stereoforge.settings.base import Name, Section, Share, Training, starter_or_path
from stereoforge.settings.scenes import Scenes
from stereoforge.settings.stereo import STARTER_MATCHER

STARTER_GENERATOR = Path(__file__).parents[1] / "starters" / "generator.safetensors"
Scale = Annotated[float, Field(gt=0, le=0.5)]  # the largest disparity, as a share of the width


class Scratch(Section):
    """A small UNet from random weights, in pixel space."""

    widths: Annotated[list[Annotated[int, Field(gt=0, multiple_of=8)]], Field(min_length=2)]  # only the last attends
    patch: Literal[1, 2, 4] = 2  # pixels are folded patch × patch into channels, in place of a VAE
    noise_levels: Annotated[int, Field(ge=2)] = 4


class FastShape(Section):
    """Our fast generator."""

    widths: Annotated[list[PositiveInt], Field(min_length=5, max_length=5)]
    noise_levels: Annotated[int, Field(ge=2)] = 4
    steps: PositiveInt = 2  # of sampling; 1 leaves the holes smooth

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.steps > self.noise_levels:
            raise ValueError("steps cannot exceed noise_levels")
        return self


class StarterGenerator(Section):
    """The shipped fast generator."""

    scenes: Scenes
    count: PositiveInt
    shape: FastShape
    training: Training


class Pretrained(Section):
    """Stable Diffusion 1.x or 2.x. Each model is a hub name or a folder in diffusers' layout.

    For GenStereo, `name` may also be the folder of its authors' released weights.
    """

    name: str
    vae: str | None = None  # null: the model's own
    image_encoder: str | None = None  # a pipeline with a CLIP `image_encoder`, for GenStereo; null: a learned token
    lora_rank: PositiveInt | None = None  # null: all of the UNet learns

    @property
    def pretrained_models(self) -> dict[str, str | None]:
        return {"name": self.name, "vae": self.vae, "image_encoder": self.image_encoder}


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
    mask_opening: Literal[1, 3, 5, 7] = 3  # warped runs shorter than this are not fused


class GenStereoTraining(Section):
    data: Name
    model: GenStereoShape
    training: Training
    pixel_weight: NonNegativeFloat = 1.0
    guidance_dropout: Share = 0.1
    disparity_dropout: Share = 0.1


class DmsTraining(Section):
    model: Diffusion
    training: Training


class NewViews(Section):
    painter: str = "starter"  # our fast generator: starter, or the path of a model file

    @property
    def files(self) -> dict[str, Path]:
        return {"painter": starter_or_path(self.painter, STARTER_GENERATOR)}


class RightViews(NewViews):
    """Pairs made from single images."""

    data: Name
    count: PositiveInt
    depth_model: str | None = None  # as for `stereoforge generate`; null: the corpus's true disparity
    scales: tuple[Scale, Scale] = (0.05, 0.25)  # between which a depth model's scale factor is drawn
    inpainter: str | None = None  # a Stable Diffusion inpainting model; null: Telea's method

    @property
    def pretrained_models(self) -> dict[str, str | None]:
        return {"depth_model": self.depth_model, "inpainter": self.inpainter}


class ExtraViews(NewViews):
    """How our generator makes the ll, rr and centre views of unlabelled pairs."""

    matcher: str = "starter"  # whose disparities the painter is given: sgbm, starter, or the path of a model file
    max_disparity: PositiveInt

    @property
    def files(self) -> dict[str, Path]:
        matcher = {} if self.matcher == "sgbm" else {"matcher": starter_or_path(self.matcher, STARTER_MATCHER)}
        return super().files | matcher
