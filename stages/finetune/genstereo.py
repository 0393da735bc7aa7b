"""Train the GenStereo generator on labelled pairs."""

from pathlib import Path

from stages.fitting import fit
from stages.job import Job
from stereoforge.generation.genstereo import GenStereo, GenStereoObjective
from stereoforge.io.shards import Shards
from stereoforge.settings.generation import GenStereoTraining


def main(job: Job, corpus: Path) -> None:
    settings = job.setting("genstereo.generator", GenStereoTraining)
    pairs = Shards(corpus, needs=("right", "disparity"))
    fit(
        job,
        lambda: GenStereo(settings.model),
        lambda model: GenStereoObjective(model, settings),
        pairs,
        settings.training,
    )
