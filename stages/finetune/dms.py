"""Train the DMS generator on unlabelled pairs."""

from pathlib import Path

from stages.fitting import fit
from stages.job import Job
from stereoforge.generation.dms import DirectionObjective, DirectionPrompted
from stereoforge.io.shards import Shards
from stereoforge.settings.generation import DmsTraining


def main(job: Job, corpus: Path) -> None:
    settings, pairs = job.setting("dms.generator", DmsTraining), Shards(corpus, needs=("right",))
    fit(job, lambda: DirectionPrompted(settings.model), DirectionObjective, pairs, settings.training)
