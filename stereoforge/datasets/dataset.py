"""What is known about a dataset: where its files are, how they are read, and how it is scored."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from stereoforge.datasets.layout import Entry
from stereoforge.geometry.calibration import Calibration
from stereoforge.io.images import read_map
from stereoforge.io.tree import Tree
from stereoforge.sample import Image, Sample

Views: TypeAlias = dict[str, Image]  # empty when only the truth is wanted


def read_disparity(entry: Entry, views: Views, calibration: Calibration | None = None) -> Sample:
    truth = entry.read("truth", read_map, entry.options.get("divisor", 1))
    return Sample(entry.name, views, truth, calibration=calibration)


@dataclass(frozen=True)
class Dataset:
    layouts: Sequence[Callable[[Tree], Iterable[Entry]]]
    homepage: str
    read: Callable[[Entry, Views], Sample] = read_disparity
    protocol: str = "stereo"  # that `evaluate` uses
    split: str = "all"  # as that protocol states it
    count: int | None = None  # of the labelled samples in a whole download
    part_of: str = ""  # the dataset that holds the same samples, and others
    search_range: int = 192
    development: bool = False  # studied while building Stereoforge, so its scores are not blind
    border: int = 0  # pixels that its super-resolution protocol leaves unscored
    unit: str = "px of disparity"  # of that protocol's scores
    sensor: bool = False  # it has a real low-resolution sensor's depth
    garg_crop: bool = False
