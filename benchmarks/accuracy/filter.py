"""The share of samples that the filter drops, good and spoilt: `python -m benchmarks.accuracy.filter DATA`."""

import sys

import pandas as pd

from stereoforge.datasets.catalogue import open_dataset
from stereoforge.datasets.filtering import planted_faults
from stereoforge.settings.data import Filter
from stereoforge.settings.scenes import Scenes
from stereoforge.synthesis.renderer import RenderedScenes

sets = {
    "varied": list(RenderedScenes(Scenes(size=(128, 256), max_disparity=80), 300, stream="test")),
    "street": list(RenderedScenes(Scenes(size=(128, 256), max_disparity=32, layout="street"), 300, stream="test")),
    "real": [sample for name in ("middeval3", "eth3d", "kitti2015") for sample in open_dataset(name, sys.argv[1])],
}
trials = {f"{name} (n = {len(samples)})": planted_faults(samples, Filter()) for name, samples in sets.items()}
dropped = pd.DataFrame({name: each.groupby("fault", sort=False)["dropped"].mean() for name, each in trials.items()})
dropped.loc["all faults"] = dropped.drop("none").mean()
print((100 * dropped).round(1).to_string())
