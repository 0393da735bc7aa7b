"""Train every SASS variant for one degradation, without labels."""

from functools import partial
from pathlib import Path

from stages.fitting import fit
from stages.job import Job
from stereoforge.io.shards import Shards
from stereoforge.settings.sass import Degradation, Descriptor, SassLosses
from stereoforge.settings.stereo import MatcherTraining
from stereoforge.stereo.sass import Sass
from stereoforge.stereo.start import starting_matcher


def main(job: Job, corpus: Path) -> None:
    settings, pairs = job.setting("sass.matcher", MatcherTraining), Shards(corpus, needs=("right",))
    for variant, weights in job.setting("sass.variants", dict[str, SassLosses]).items():
        objective = partial(
            Sass,
            max_disparity=settings.max_disparity,
            degradation=job.setting(f"sass.degradations.{job.key}", Degradation),
            weights=weights,
            descriptor=job.setting("sass.descriptor", Descriptor),
        )
        fit(job, lambda: starting_matcher(settings), objective, pairs, settings.training, variant=variant)
