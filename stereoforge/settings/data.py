from typing import Literal, Self

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from stereoforge.settings.base import Section, Share, Size
from stereoforge.settings.scenes import Scenes

StereoSet = Literal["sceneflow", "tartanair", "kitti_raw", "kitti2012", "middlebury"]
TrainingSet = Literal[StereoSet, "gdsr_nyu_train", "gdsr_rgbdd_train"]
RgbdTest = Literal["gdsr_middlebury", "gdsr_lu", "gdsr_nyu", "gdsr_rgbdd"]
PublicSet = Literal[StereoSet, "motorcycle", "middeval3", "middlebury_multiview", "eth3d", "kitti2015", RgbdTest]


class Corpus(Section):
    """Training data: rendered scenes, public datasets under `data.root`, or both."""

    scenes: Scenes
    rendered: NonNegativeInt
    true_views: bool = False  # also render ll, rr and centre, as an upper bound for generated ones
    datasets: list[TrainingSet] = []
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
