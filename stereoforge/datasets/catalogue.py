"""Every dataset that Stereoforge reads, by name, with what scoring it needs to know."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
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
    border: int = 0  # pixels that its super-resolution protocol leaves unscored
    unit: str = "px of disparity"  # of that protocol's scores
    sensor: bool = False  # it has a real low-resolution sensor's depth
    garg_crop: bool = False


MIDDLEBURY, KITTI = "vision.middlebury.edu/stereo", "cvlibs.net/datasets/kitti"
GDSR = "github.com/Zhaozixiang1228/GDSR-DCTNet"
NYU, RGBDD = "cs.nyu.edu/~silberman/datasets/nyu_depth_v2.html", "mepro.bjtu.edu.cn/resource.html"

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
    "gdsr_middlebury": Dataset(rgbd.middlebury, GDSR, development=True, unit="8-bit levels"),
    "gdsr_lu": Dataset(rgbd.lu, GDSR, unit="8-bit levels"),
    "gdsr_nyu": Dataset(partial(rgbd.nyu, split="Test"), NYU, development=True, border=6, unit="cm"),
    "gdsr_nyu_train": Dataset(partial(rgbd.nyu, split="Train"), NYU),
    "gdsr_rgbdd": Dataset(partial(rgbd.rgbdd, split="Test"), RGBDD, unit="cm", sensor=True),
    "gdsr_rgbdd_train": Dataset(partial(rgbd.rgbdd, split="Train"), RGBDD),
    "d3roma": Dataset(active.d3roma, "github.com/songlin/d3roma", 96, development=True),
    "kinect": Dataset(active.kinect, "github.com/autonomousvision/connecting_the_dots", development=True),
    BUNDLED: Dataset(lambda _: iter([partial(middlebury.motorcycle)]), MIDDLEBURY),
}


def _loaders(name: str, root: Path | str | None) -> Loaders:
    return DATASETS[name].loaders(Path(root or "").expanduser()) if root or name == BUNDLED else iter([])


def open_dataset(name: str, root: Path | str | None = None) -> LazySamples:
    """The samples of dataset `name` under `root`; none if it is not there."""
    return LazySamples(list(_loaders(name, root)))


def dataset_files(name: str, root: Path | str | None) -> list[Path]:
    """The files that `open_dataset` would read."""
    arguments = (argument for load in _loaders(name, root) for argument in (*load.args, *load.keywords.values()))
    return [argument for argument in arguments if isinstance(argument, Path) and argument.is_file()]


def describe(name: str) -> Dataset:
    """The catalogue's entry; a set that it does not list is one of our rendered ones."""
    return DATASETS.get(name) or Dataset(lambda _: iter([]), "rendered by Stereoforge")
