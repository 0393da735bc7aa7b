"""The right view's quality against the number of sampling steps: `python -m benchmarks.accuracy.steps DATA`.

It trains the `quick` profile's GenStereo with more noise levels, so that it can take more steps.
"""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import torch

from stereoforge.datasets.catalogue import open_dataset
from stereoforge.evaluation.metrics import view_scores
from stereoforge.generation.fillers import baseline_fillers, filled_views
from stereoforge.generation.genstereo import GenStereo, GenStereoObjective
from stereoforge.generation.loading import load_painter
from stereoforge.generation.warping import warp_view
from stereoforge.parallel import read_ahead
from stereoforge.sample import evenly_spaced
from stereoforge.settings.file import validate
from stereoforge.settings.generation import STARTER_GENERATOR
from stereoforge.settings.profiles import profile_defaults
from stereoforge.synthesis.renderer import RenderedScenes
from stereoforge.tensors import as_map, as_tensor
from stereoforge.training.loop import train

STEPS, STARTER_STEPS = (1, 2, 4, 8), (1, 2, 4)

document = profile_defaults("quick")
document["genstereo"]["generator"]["model"]["scratch"]["noise_levels"] = max(STEPS)
params = validate(document, Path("quick"))
settings, corpus = params.genstereo.generator, params.data.corpora["varied"]
torch.manual_seed(0)
model, scenes = GenStereo(settings.model), list(read_ahead(RenderedScenes(corpus.scenes, corpus.rendered)))
with TemporaryDirectory() as folder:
    train(GenStereoObjective(model, settings), scenes, settings.training, seed=0, checkpoint=Path(folder, "last.pt"))

fillers = {"background": baseline_fillers(None)["background"]}
for name, painter, counts in (
    ("GenStereo", model.pipeline, STEPS),
    ("starter", load_painter(STARTER_GENERATOR), STARTER_STEPS),
):
    fillers |= {f"{name}, {steps}": partial(painter.paint, steps=steps) for steps in counts}
rows = []
for sample in evenly_spaced(open_dataset("middlebury", sys.argv[1]), 12):
    holes = ~as_map(warp_view(as_tensor(sample.left), as_tensor(sample.truth)).known)
    for name, view in filled_views(fillers, sample, 0).items():
        scores = view_scores(view, sample.right, holes)
        rows.append({"steps": name, **scores, "hole_sharpness": view_scores(view, sample.right, ~holes)["sharpness"]})
print(pd.DataFrame(rows).groupby("steps", sort=False).mean().round(3).to_string())
