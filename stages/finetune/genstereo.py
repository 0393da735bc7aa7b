"""Train the GenStereo generator on labelled pairs."""

from pathlib import Path

import pandas as pd

from stages.finetune.caching import with_latent_cache
from stages.fitting import fit
from stages.job import Job
from stereoforge.evaluation.metrics import psnr
from stereoforge.generation.fillers import baseline_fillers, filled_views
from stereoforge.generation.genstereo import GenStereo, GenStereoObjective
from stereoforge.io.shards import Shards
from stereoforge.settings.generation import GenStereoTraining
from stereoforge.settings.scenes import Scenes
from stereoforge.synthesis.renderer import RenderedScenes

WATCHED = 8


def main(job: Job, corpus: Path) -> None:
    settings = job.setting("genstereo.generator", GenStereoTraining)
    pairs, crop = Shards(corpus, needs=("right", "disparity")), settings.training.crop
    watched = list(RenderedScenes(Scenes(size=crop, max_disparity=crop[1] / 4), WATCHED, job.seed, "validation"))

    def quality(model: GenStereo) -> dict:
        fillers = baseline_fillers(None) | {"genstereo": model.pipeline.paint}
        made = ((filled_views(fillers, each, job.seed), each.right) for each in watched)
        scores = [{f"{name}_psnr": psnr(view, real) for name, view in views.items()} for views, real in made]
        return pd.DataFrame(scores).mean().to_dict()

    fit(
        job,
        lambda: with_latent_cache(GenStereo(settings.model), job, pairs, settings.training),
        lambda model: GenStereoObjective(model, settings),
        pairs,
        settings.training,
        watch=quality,
    )
