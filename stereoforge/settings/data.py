from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from stereoforge.paths import Paths, as_paths
from stereoforge.settings.base import Section, Share, Size
from stereoforge.settings.scenes import Scenes
from stereoforge.settings.stereo import STARTER_MATCHER

OWN_NAME = "own"  # the profiles list it, and leave it out until there is such data


class OwnData(Section):
    """A user's footage: a folder, a video or a list of files."""

    path: str
    right: str | None = None  # the other camera's folder or video, if `path` has only the left one's
    side_by_side: bool | None = None  # of single pictures or one video; by default the pictures tell
    truth_unit: str | None = None
    calib: str | list[str] = []
    focal: PositiveFloat | None = None
    baseline: str | PositiveFloat | None = None
    test_share: Share = 0.2
    width: Annotated[int, Field(ge=64)] | None = 512  # wider pictures are shrunk to it
    limit: PositiveInt | None = None  # of the training samples, evenly spaced

    @property
    def calibs(self) -> list[Path]:
        return [path.expanduser() for path in as_paths(self.calib)]


def own_data(path: Path | str, right: Path | str | None = None, calib: Paths = (), **options: Any) -> OwnData:
    """From a command's arguments, whose values are checked where they are used."""
    calibrations = list(map(str, as_paths(calib)))
    return OwnData.model_construct(path=str(path), right=right and str(right), calib=calibrations, **options)


class Corpus(Section):
    """Training data: rendered scenes, public datasets under `data.root`, those in `data.own`, or a mix."""

    scenes: Scenes
    rendered: NonNegativeInt
    true_views: bool = False  # also render ll, rr and centre, as an upper bound for generated ones
    datasets: list[str] = []
    resize: Size | None = None  # of the public datasets' images

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.rendered and not self.datasets:
            raise ValueError("a corpus needs rendered scenes or datasets")
        return self


class RenderedTests(Section):
    scenes: Scenes
    count: PositiveInt


class Filter(Section):
    max_disparity: PositiveFloat = 300.0
    max_share_beyond: Share = 0.25
    min_agreement: Share = 0.55
    min_dataset_share: Share = 0.1  # smaller datasets are repeated up to this share of the largest
    audit: NonNegativeInt = 100  # samples in which faults are planted, to measure the filter
    keep_overlap: bool = False  # train even on pictures that a test set has too

    @property
    def files(self) -> dict[str, Path]:
        return {"matcher": STARTER_MATCHER}  # which judges pairs that have too few corners
