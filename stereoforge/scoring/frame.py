"""What a protocol is given, and what it returns."""

from typing import NamedTuple

import numpy as np

from stereoforge.datasets.layout import Entry
from stereoforge.errors import StereoforgeError
from stereoforge.evaluation.metrics import Scores
from stereoforge.sample import Map, Sample, size_text


class Frame(NamedTuple):
    entry: Entry
    sample: Sample
    estimate: Map  # inf where unknown
    depth: bool  # whether the estimate is depth, or else disparity
    median_scaling: bool = False
    border: int = 0
    factor: int | None = None

    @property
    def truth(self) -> Map:
        return self.sample.truth if self.sample.depth is None else self.sample.depth

    def wrong_size(self, allowed: str = "") -> StereoforgeError:
        found, wanted = size_text(self.estimate.shape), size_text(self.truth.shape)
        return StereoforgeError(f"The prediction is {found}, but it must have the truth's size, {wanted}{allowed}.")


def nothing_for(sample: Sample) -> Map:
    return np.full_like(sample.truth if sample.depth is None else sample.depth, np.inf)


class Row(NamedTuple):
    mask: str
    scores: Scores
    weight: float = 1.0
    estimated_only: Scores = {}  # as benchmarks that leave missing pixels out would report them
