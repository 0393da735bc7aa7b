"""Train a matcher for a speckled infrared right view, with or without hints."""

from pathlib import Path

from stages.job import Job
from stages.train.matchers import fit_matchers
from stereoforge.io.shards import Shards
from stereoforge.settings.stereo import BackboneTraining
from stereoforge.settings.structured_light import Augmentation, Guidance
from stereoforge.structured_light.recipe import Guided


def main(job: Job, corpus: Path) -> None:
    settings = job.setting("structured_light.matcher", BackboneTraining)
    augmentation = job.setting("structured_light.augmentation", Augmentation)
    guidance = job.setting(f"structured_light.variants.{job.key}", Guidance)
    pairs = Shards(corpus, needs=("right", "disparity"))
    fit_matchers(job, settings, lambda model: Guided(model, settings.max_disparity, guidance, augmentation), pairs)
