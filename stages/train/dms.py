"""Train a matcher without labels, with one variant's source views."""

from pathlib import Path

from stages.job import Job
from stages.train.matchers import fit_matchers
from stereoforge.io.shards import Shards
from stereoforge.settings.dms import MultiViewLoss, Sources
from stereoforge.settings.stereo import BackboneTraining
from stereoforge.stereo.multiview import MultiView


def main(job: Job, data: Path) -> None:
    settings, loss = job.setting("dms.matcher", BackboneTraining), job.setting("dms.loss", MultiViewLoss)
    sources = job.setting(f"dms.stereo_variants.{job.key}", Sources)
    pairs = Shards(data, needs=sources.needs)
    fit_matchers(job, settings, lambda model: MultiView(model, settings.max_disparity, sources, loss), pairs)
