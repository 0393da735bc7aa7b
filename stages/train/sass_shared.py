"""Train the Baseline that all of one degradation's variants start from, without labels."""

from pathlib import Path

from stages.job import Job
from stages.train.matchers import fit_matchers
from stereoforge.io.shards import Shards
from stereoforge.settings.dms import MultiViewLoss
from stereoforge.settings.sass import Degradation, SassTraining
from stereoforge.unequal.objectives import Degraded


def main(job: Job, corpus: Path) -> None:
    settings, loss = job.setting("sass.matcher", SassTraining).on(job.key), job.setting("sass.loss", MultiViewLoss)
    degradation, pairs = job.setting(f"sass.degradations.{job.key}", Degradation), Shards(corpus, needs=("right",))
    fit_matchers(job, settings, lambda model: Degraded(model, settings.max_disparity, degradation, loss), pairs)
