"""The one sample type that readers, the renderer, shards and stages exchange."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from stereoforge.errors import StereoforgeError
from stereoforge.geometry.calibration import Calibration

Image: TypeAlias = NDArray[np.uint8]  # H×W×3, RGB
Map: TypeAlias = NDArray[np.float32]  # H×W, inf where unknown
Mask: TypeAlias = NDArray[np.bool_]  # H×W

Item = TypeVar("Item")

# Where each camera stands, in baselines. A left pixel x with disparity d is seen at x − position·d.
POSITIONS = {"ll": -1.0, "left": 0.0, "centre": 0.5, "right": 1.0, "rr": 2.0}
MAPS = ("disparity", "visible", "depth", "hints", "coarse")


def size_text(shape: tuple[int, ...]) -> str:
    """A map's shape as messages give it: width×height."""
    return "×".join(map(str, shape[::-1]))


@dataclass(frozen=True)
class Sample:
    """Views of one scene and what is known about it. Every map belongs to the left view."""

    name: str
    views: dict[str, Image]
    disparity: Map | None = None
    visible: Mask | None = None  # True where the right view shows the pixel too
    depth: Map | None = None  # for RGB-D sets, in the set's own unit
    hints: Map | None = None  # sparse disparity from another sensor
    calibration: Calibration | None = None
    coarse: Map | None = None  # a low-resolution sensor's `depth`; the only array that may have its own size

    def __post_init__(self) -> None:
        sizes = {key: size_text(each.shape[:2]) for key, each in self.arrays().items() if key != "coarse"}
        if len(set(sizes.values())) > 1:
            listed = ", ".join(f"{key} is {size}" for key, size in sizes.items())
            raise StereoforgeError(f"The files of {self.name} differ in size: {listed}.")

    @property
    def left(self) -> Image:
        return self.views["left"]

    @property
    def right(self) -> Image:
        return self.views["right"]

    @property
    def truth(self) -> Map:
        """The disparity, for callers that cannot do without it."""
        if self.disparity is None:
            raise StereoforgeError(f"{self.name} has no true disparity, which this step needs.")
        return self.disparity

    def arrays(self) -> dict[str, NDArray]:
        return self.views | {key: getattr(self, key) for key in MAPS if getattr(self, key) is not None}


class Samples(Protocol):
    """Anything that hands out samples by index: a list, shards, a dataset on disk or the renderer."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Sample: ...

    def __iter__(self) -> Iterator[Sample]: ...


@dataclass(frozen=True)
class LazySamples:
    """Samples that are read or made only when asked for."""

    loaders: list[Callable[[], Sample]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.loaders)

    def __getitem__(self, index: int) -> Sample:
        return self.loaders[index]()

    def __iter__(self) -> Iterator[Sample]:
        return (load() for load in self.loaders)


def mapped(change: Callable[[Sample], Sample], samples: Samples) -> LazySamples:
    return LazySamples([partial(lambda index: change(samples[index]), index) for index in range(len(samples))])


def spaced_indices(start: int, stop: int, limit: int) -> list[int]:
    """At most `limit` of the indices from `start` up to `stop`, from first to last."""
    return np.linspace(start, stop - 1, min(limit, stop - start)).round().astype(int).tolist()


def spaced(items: Sequence[Item], limit: int | None) -> list[Item]:
    return [items[index] for index in spaced_indices(0, len(items), limit or len(items))]


def evenly_spaced(samples: Samples, limit: int) -> LazySamples:
    """At most `limit` of the samples, from first to last."""
    return LazySamples([partial(samples.__getitem__, index) for index in spaced_indices(0, len(samples), limit)])
