from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat

from stereoforge.settings.base import Section, Share


class Projector(Section):
    """The simulated speckle projector, and the block matcher that reads its dots."""

    position: Annotated[float, Field(ge=0, lt=1)] = (
        0.33  # in baselines from the colour camera; the infrared one is at 1
    )
    dot_density: Annotated[float, Field(gt=0, le=0.5)] = 0.1
    power: NonNegativeFloat = 0.7  # a dot's brightness on white, at the scene's median distance; 0 is switched off
    ambient: PositiveFloat = 0.6  # the scene's own brightness in infrared
    noise: NonNegativeFloat = 0.01
    block: Annotated[int, Field(ge=3, le=63)] = 11


class Guidance(Section):
    """One variant's training: the share of samples that get hints, and that get a speckled grey right view."""

    hinted: Share
    speckled: Share
