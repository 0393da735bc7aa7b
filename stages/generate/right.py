"""Turn single images and their disparities into pairs, with one right view per way of filling holes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from stages.generate.writing import write_resumably
from stages.job import Job
from stereoforge.generation.fillers import all_fillers, filled_views
from stereoforge.generation.relative import load_depth_model, relative_disparity
from stereoforge.io.shards import Shards
from stereoforge.sample import Sample, evenly_spaced, mapped
from stereoforge.seeding import seed_for
from stereoforge.settings.generation import RightViews


def main(job: Job, corpus: Path, generator: Path) -> None:
    settings = job.setting("genstereo.pairs", RightViews)
    inverse_depth = load_depth_model(settings.depth_model) if settings.depth_model else None
    fillers = all_fillers(settings, generator)

    def pair(sample: Sample) -> Sample:
        if inverse_depth:
            scale = np.random.default_rng(seed_for(job.seed, sample.name)).uniform(
                min(settings.scales), max(settings.scales)
            )
            sample = replace(sample, disparity=relative_disparity(inverse_depth(sample.left), scale))
        return Sample(sample.name, sample.views | filled_views(fillers, sample, job.seed), sample.truth)

    images = Shards(corpus, needs=() if inverse_depth else ("disparity",))
    write_resumably(job, mapped(pair, evenly_spaced(images, settings.count)))
