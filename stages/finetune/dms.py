"""Train the DMS generator on unlabelled pairs."""

from pathlib import Path

from stages.finetune.caching import with_latent_cache
from stages.fitting import fit
from stages.job import Job
from stereoforge.generation.dms import DirectionObjective, DirectionPrompted
from stereoforge.io.shards import Shards
from stereoforge.settings.generation import DmsTraining


def main(job: Job, corpus: Path) -> None:
    settings, pairs = job.setting("dms.generator", DmsTraining), Shards(corpus, needs=("right",))
    fit(
        job,
        lambda: with_latent_cache(DirectionPrompted(settings.model), job, pairs, settings.training),
        DirectionObjective,
        pairs,
        settings.training,
    )
