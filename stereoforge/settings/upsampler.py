from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveInt

from stereoforge.settings.base import Section, Training
from stereoforge.settings.scenes import Scenes

STARTER_UPSAMPLER = Path(__file__).parents[1] / "starters" / "upsampler.safetensors"


class UpsamplerShape(Section):
    widths: Annotated[list[Annotated[int, Field(gt=0, multiple_of=16)]], Field(min_length=2, max_length=4)]
    rounds: PositiveInt = 2  # U-Nets, each of which corrects the last one's depth


class StarterUpsampler(Section):
    """The shipped depth upsampler."""

    scenes: Scenes
    count: PositiveInt
    shape: UpsamplerShape
    training: Training
