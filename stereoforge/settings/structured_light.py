from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from stereoforge.settings.base import Section, Share


def _odd(size: int) -> int:
    if not size % 2:
        raise ValueError("a window needs a middle pixel, so its size must be odd")
    return size


Window = Annotated[int, Field(ge=3, le=63), AfterValidator(_odd)]


class Projector(Section):
    """The simulated speckle projector, and the light that it competes with."""

    position: Annotated[float, Field(ge=0, lt=1)] = 0.33  # in baselines; the colour camera is at 0, the infrared at 1
    dot_density: Annotated[float, Field(gt=0, le=0.5)] = 0.1
    power: NonNegativeFloat = 0.7  # a dot's brightness on white, at the scene's median distance; 0 is switched off
    ambient: PositiveFloat = 0.6  # the scene's own brightness in infrared
    sunlight: NonNegativeFloat = 0.0  # as a multiple of `ambient`
    noise: NonNegativeFloat = 0.01


class BlockMatching(Section):
    """The defaults are those of `stereoforge speckle`."""

    widest_dot: Window = 5  # bright things that are wider than this are taken out first
    blur: PositiveFloat = 0.8  # pixels, before binarising
    window: Window = 7  # within which a pixel counts as bright or dark
    block: Window = 15
    most_differing: Share = 0.37  # of a block's bits
    uniqueness: Share = 0.92  # the best cost must be under this share of the best one that is not its neighbour
    least_region: NonNegativeInt = 200  # pixels


class Augmentation(Section):
    """The paper names these changes and their chance. Their strengths are ours."""

    chance: Share = 0.5
    brightness: Share = 0.4
    contrast: Share = 0.4
    saturation: Share = 0.4
    blur: PositiveFloat = 1.0  # pixels
    misalignment: NonNegativeFloat = 2.0  # rows
    dot_density: tuple[Share, Share] = (0.01, 0.15)
    dot_size: tuple[PositiveFloat, PositiveFloat] = (0.5, 1.2)  # a dot's deviation in pixels


class Guidance(Section):
    """One variant's training: the share of samples that get hints, and that get a speckled grey right view."""

    hinted: Share
    speckled: Share
    hint_rate: Share | None = None  # of exact hints, as in the paper; null: varied rates, with noise and gross errors
