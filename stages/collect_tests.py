"""Render the held-out scenes, and import the public test sets that are there."""

import numpy as np

from stages.job import Job
from stereoforge.datasets.catalogue import open_dataset
from stereoforge.io.shards import write_shards
from stereoforge.parallel import read_ahead
from stereoforge.progress import log, track
from stereoforge.sample import POSITIONS, Sample, Samples, evenly_spaced
from stereoforge.settings.data import RenderedTests
from stereoforge.synthesis.renderer import RenderedScenes


def _has_truth(sample: Sample) -> bool:
    if any(truth is not None and np.isfinite(truth).any() for truth in (sample.disparity, sample.depth)):
        return True
    log.warning("Skipping %s: it has no pixel of known truth to be scored against.", sample.name)
    return False


def main(job: Job) -> None:
    sets: dict[str, Samples] = {
        name: RenderedScenes(tests.scenes, tests.count, job.seed, "test", tuple(POSITIONS))
        for name, tests in job.setting("data.rendered_tests", dict[str, RenderedTests]).items()
    }
    for name in job.setting("data.public_tests", list[str]):
        sets[name] = evenly_spaced(open_dataset(name, job.params["data.root"]), job.setting("data.test_limit", int))
    for name, samples in sets.items():
        if len(samples):
            write_shards(job.out / name, filter(_has_truth, track(read_ahead(samples), name, len(samples))))
