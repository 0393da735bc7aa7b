"""Train a matcher for a speckled infrared right view, with or without hints."""

from pathlib import Path

from stages.fitting import fit
from stages.job import Job
from stereoforge.io.shards import Shards
from stereoforge.settings.stereo import MatcherTraining
from stereoforge.settings.structured_light import Guidance
from stereoforge.stereo.guided import Guided
from stereoforge.stereo.start import starting_matcher


def main(job: Job, corpus: Path) -> None:
    settings = job.setting("structured_light.matcher", MatcherTraining)
    pairs = Shards(corpus, needs=("right", "disparity"))
    guidance = job.setting(f"structured_light.variants.{job.key}", Guidance)
    fit(
        job,
        lambda: starting_matcher(settings),
        lambda model: Guided(model, settings.max_disparity, guidance),
        pairs,
        settings.training,
    )
