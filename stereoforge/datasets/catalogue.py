"""Every dataset that Stereoforge reads, by name, with what scoring it needs to know."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from stereoforge.datasets import active, kitti, middlebury, rgbd, synthetic
from stereoforge.datasets.layout import Loaders
from stereoforge.sample import LazySamples


@dataclass(frozen=True)
class Dataset:
    loaders: Callable[[Path], Loaders]
    homepage: str
    search_range: int = 192
    development: bool = False  # studied while building Stereoforge, so its scores are not blind
    depth_unit: str = "px of disparity"
    border: int = 0  # pixels that its super-resolution protocol leaves unscored
    garg_crop: bool = False


MIDDLEBURY, KITTI = "vision.middlebury.edu/stereo", "cvlibs.net/datasets/kitti"
GDSR = "github.com/Zhaozixiang1228/GDSR-DCTNet"

BUNDLED = "motorcycle"  # ships with scikit-image, so it needs no data folder
DATASETS = {
    "middeval3": Dataset(middlebury.middeval3, MIDDLEBURY),
    "middlebury": Dataset(middlebury.classic, MIDDLEBURY, development=True),
    "middlebury_multiview": Dataset(middlebury.multiview, MIDDLEBURY, 64, development=True),
    "eth3d": Dataset(middlebury.eth3d, "eth3d.net", 64),
    "kitti2015": Dataset(kitti.kitti2015, KITTI),
    "kitti2012": Dataset(kitti.kitti2012, KITTI, development=True),
    "kitti_raw": Dataset(kitti.raw, KITTI, development=True, garg_crop=True),
    "sceneflow": Dataset(synthetic.sceneflow, "lmb.informatik.uni-freiburg.de", development=True),
    "tartanair": Dataset(synthetic.tartanair, "tartanair.org", development=True),
    "gdsr_middlebury": Dataset(rgbd.middlebury, GDSR, development=True, depth_unit="8-bit levels"),
    "gdsr_nyu": Dataset(rgbd.nyu, GDSR, development=True, depth_unit="cm", border=6),
    "d3roma": Dataset(active.d3roma, "github.com/songlin/d3roma", 96, development=True),
    "kinect": Dataset(active.kinect, "github.com/autonomousvision/connecting_the_dots", development=True),
    BUNDLED: Dataset(lambda _: iter([middlebury.motorcycle]), MIDDLEBURY),
}


def open_dataset(name: str, root: Path | str | None = None) -> LazySamples:
    """The samples of dataset `name` under `root`; none if it is not there."""
    if root is None and name != BUNDLED:
        return LazySamples()
    return LazySamples(list(DATASETS[name].loaders(Path(root or ""))))
