"""SceneFlow: FlyingThings3D, Monkaa and Driving in both passes, the sample pack, and the FlyingThings3D subset."""

from dataclasses import replace

from stereoforge.datasets.dataset import Dataset, Views, read_disparity
from stereoforge.datasets.layout import Entry, Layout
from stereoforge.io.images import read_values
from stereoforge.sample import Sample

HOMEPAGE = "lmb.informatik.uni-freiburg.de"
TRAINING, TEST = "(?!TEST/).+", "TEST/.+"


def _full(rendering: str, sequences: str) -> Layout:
    views: dict = {
        side: tuple(f"frames_{rendering}pass/{{path}}/{side}/{{id}}.{kind}" for kind in ("png", "webp"))
        for side in ("left", "right")
    }
    truth = "disparity/{path}/left/{id}.pfm"
    return Layout("{base}{path}_{id}", sequence="{base}{path}", where={"path": sequences}, truth=truth, **views)


def _read_subset(entry: Entry, views: Views) -> Sample:
    hidden = entry.read("occlusions", read_values)
    return replace(read_disparity(entry, views), visible=None if hidden is None else hidden == 0)


def _subset(split: str) -> Dataset:
    layout = Layout(
        "{id}",
        options={"divisor": -1},
        left=f"{split}/image_clean/left/{{id}}.png",
        right=f"{split}/image_clean/right/{{id}}.png",
        truth=f"{split}/disparity/left/{{id}}.pfm",
        occlusions=f"{split}/disparity_occlusions/left/{{id}}.png",
    )
    return Dataset([layout], HOMEPAGE, _read_subset, "sceneflow", f"{split}, clean pass")


def _pass(rendering: str, sequences: str, *more: Layout) -> Dataset:
    split, count = ("TEST", 4370) if sequences == TEST else ("all but TEST", None)
    layouts = [_full(rendering, sequences), *more]
    return Dataset(layouts, HOMEPAGE, protocol="sceneflow", split=f"{split}, {rendering} pass", count=count)


SAMPLE_PACK = Layout(
    "{set}_{id}",
    sequence="{set}",
    common=True,
    left="{set}/RGB_cleanpass/left/{id}.png",
    right="{set}/RGB_cleanpass/right/{id}.png",
    truth="{set}/disparity/{id}.pfm",
)
DATASETS = {
    "sceneflow": replace(_pass("clean", TRAINING, SAMPLE_PACK), development=True),
    "sceneflow_test": _pass("clean", TEST),
    "sceneflow_final": _pass("final", TRAINING),
    "sceneflow_final_test": _pass("final", TEST),
    "flyingthings_subset": _subset("train"),
    "flyingthings_subset_test": _subset("val"),
}
