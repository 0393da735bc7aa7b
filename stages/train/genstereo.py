"""Train a matcher on pairs whose right views were made with one hole filler."""

from dataclasses import replace
from pathlib import Path

from stages.job import Job
from stages.train.matchers import fit_matchers
from stereoforge.io.shards import Shards
from stereoforge.sample import mapped
from stereoforge.settings.stereo import BackboneTraining
from stereoforge.stereo.supervised import Supervised


def main(job: Job, generated: Path) -> None:
    settings, filler = job.setting("genstereo.matcher", BackboneTraining), job.key
    samples = Shards(generated, needs=(filler, "disparity"))
    pairs = mapped(lambda each: replace(each, views={"left": each.left, "right": each.views[filler]}), samples)
    fit_matchers(job, settings, lambda model: Supervised(model, settings.max_disparity), pairs)
