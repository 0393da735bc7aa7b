"""Colour and depth pairs for guided super-resolution, each in the unit of its scores."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from stereoforge.datasets.dataset import Dataset, Views
from stereoforge.datasets.layout import Entry, Layout
from stereoforge.io.images import read_values
from stereoforge.io.reading import check_size, reading
from stereoforge.io.tree import Tree
from stereoforge.sample import Map, Sample

GDSR = "github.com/Zhaozixiang1228/GDSR-DCTNet"
NYU, RGBDD = "cs.nyu.edu/~silberman/datasets/nyu_depth_v2.html", "mepro.bjtu.edu.cn/resource.html"
NYU_ARCHIVE = "nyu_depth_v2_labeled.mat"
NYU_TRAINING_FRAMES = 1000  # this task's split, not monocular depth's 795 and 654
METRES, MILLIMETRES = {"scale": 100}, {"scale": 0.1}  # to centimetres


def read_depth(path: str, entry: Entry) -> Map:
    """These maps are hole-filled, and the protocol scores every pixel, so zero is a value like any other."""
    return read_values(path).astype(np.float32) * np.float32(entry.options.get("scale", 1))


def _read(entry: Entry, views: Views) -> Sample:
    if entry.frame is None:
        depth, coarse = (entry.read(role, read_depth, entry) for role in ("truth", "coarse"))
        return Sample(entry.name, views, depth=depth, coarse=coarse)
    import h5py

    with reading(path := entry.files["archive"]), h5py.File(path) as file:  # MATLAB stores the axes in reverse
        check_size(*file["depths"].shape[1:])
        image, metres = (np.ascontiguousarray(file[key][entry.frame].T) for key in ("images", "depths"))
    return Sample(entry.name, {"left": image}, depth=(100 * metres).astype(np.float32))


def _eight_bit(prefix: str, colour: str) -> list[Layout]:
    """In one folder, or in `RGB` and `Depth`."""
    left, truth = f"{prefix}_{{id}}_{colour}_color.png", f"{prefix}_{{id}}_output_depth.png"
    places = [(f"RGB/{left}", f"Depth/{truth}"), (left, truth)]
    return [Layout(f"{prefix}_{{id}}", needed=("truth",), left=left, truth=truth) for left, truth in places]


def _nyu(tree: Tree, split: str) -> Iterator[Entry]:
    """The archive's frames, or failing that the files that were taken out of it."""
    path = next((folder + NYU_ARCHIVE for folder, names in tree.folders.items() if NYU_ARCHIVE in names), None)
    if path is None:
        paths: dict = {"left": "{set}/RGB/{id}.jpg", "truth": "{set}/Depth/{id}.npy"}
        yield from Layout("{id}", where={"set": f"NYU[^/]*{split}"}, options=METRES, needed=("truth",), **paths)(tree)
        return
    import h5py

    with reading(path), h5py.File(path) as file:
        frames = range(len(file["depths"]))
    for frame in frames[:NYU_TRAINING_FRAMES] if split == "Train" else frames[NYU_TRAINING_FRAMES:]:
        files = {"archive": path, "truth": path}
        yield Entry(f"{frame:04d}", files, METRES, frame=frame, base=path.removesuffix(NYU_ARCHIVE))


def _rgbdd(split: str) -> list[Layout]:
    layout = partial(Layout, "{id}", options=MILLIMETRES, needed=("truth",))
    return [
        layout(
            where={"set": f"[^/]+_{split.lower()}"},
            left="{set}/{id}/{id}_RGB.jpg",
            truth="{set}/{id}/{id}_HR_gt.png",
            coarse="{set}/{id}/{id}_LR_fill_depth.png",
        ),
        layout(
            where={"set": f"RGBDD_{split}[^/]*"},
            left="{set}/RGB/{id}_RGB.jpg",
            truth=tuple(f"{{set}}/Depth{kind}/{{id}}_HR_gt.png" for kind in ("", "HR")),
            coarse=tuple(f"{{set}}/Depth{kind}/{{id}}_LR_fill_depth.png" for kind in ("", "LR")),
        ),
    ]


_set = partial(Dataset, read=_read, protocol="super_resolution", unit="cm")
DATASETS = {
    "gdsr_middlebury": _set(_eight_bit("Middlebury", "output"), GDSR, count=30, development=True, unit="8-bit levels"),
    "gdsr_lu": _set(_eight_bit("RGBD", "ouput") + _eight_bit("RGBD", "output"), GDSR, count=6, unit="8-bit levels"),
    "gdsr_nyu": _set([partial(_nyu, split="Test")], NYU, split="the last 449", count=449, development=True, border=6),
    "gdsr_nyu_train": _set([partial(_nyu, split="Train")], NYU, split="the first 1000", count=1000, border=6),
    "gdsr_rgbdd": _set(_rgbdd("Test"), RGBDD, split="test", count=405, sensor=True),
    "gdsr_rgbdd_train": _set(_rgbdd("Train"), RGBDD, split="train", count=2215),
}
