"""Train a matcher without labels, with one variant's source views."""

from pathlib import Path

from stages.fitting import fit
from stages.job import Job
from stereoforge.io.shards import Shards
from stereoforge.settings.dms import MultiViewLoss, Sources
from stereoforge.settings.stereo import MatcherTraining
from stereoforge.stereo.multiview import MultiView
from stereoforge.stereo.start import starting_matcher


def main(job: Job, data: Path) -> None:
    settings, loss = job.setting("dms.matcher", MatcherTraining), job.setting("dms.loss", MultiViewLoss)
    sources = job.setting(f"dms.stereo_variants.{job.key}", Sources)
    fit(
        job,
        lambda: starting_matcher(settings),
        lambda model: MultiView(model, settings.max_disparity, sources, loss),
        Shards(data, needs=("right", *sources.views)),
        settings.training,
    )
