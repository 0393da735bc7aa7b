"""Train the network that repairs one degradation."""

from pathlib import Path

from stages.fitting import fit
from stages.job import Job
from stereoforge.io.shards import Shards
from stereoforge.settings.sass import Degradation, RestorerTraining
from stereoforge.unequal.restorer import Restoration, Restorer


def main(job: Job, corpus: Path) -> None:
    settings = job.setting("sass.restorer", RestorerTraining)
    degradation, images = job.setting(f"sass.degradations.{job.key}", Degradation), Shards(corpus, needs=())
    fit(job, lambda: Restorer(settings.shape), lambda model: Restoration(model, degradation), images, settings.training)
